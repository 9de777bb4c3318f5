"""One module for each language."""

from breakage.languages.go import Go
from breakage.languages.java import Java
from breakage.languages.python import Python
from breakage.languages.rust import Rust
from breakage.languages.typescript import TypeScript

LANGUAGES = {it.name: it for it in [Python(), TypeScript(), Go(), Rust(), Java()]}
