"""Runs each language's key maker. They need clang, dotnet, kotlinc and java, and php with its `ast` extension."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import Row

HERE = Path(__file__).parent
# Phan's own loader is Composer's. What it needs besides its source, Debian's php-symfony-console and composer have.
PHAN_LOADER = """<?php
require 'Symfony/Component/Console/autoload.php';
require 'Composer/Semver/autoload.php';
require 'Composer/XdebugHandler/autoload.php';
const VAR_REPRESENTATION_SINGLE_LINE = 1, VAR_REPRESENTATION_UNESCAPED = 2;
function var_representation($value) { return var_export($value, true); }
class Spelling { static function __callStatic($name, $arguments) { return var_export($arguments[0], true); } }
class_alias('Spelling', 'VarRepresentation\\Encoder');
spl_autoload_register(function ($class) {
    $file = __DIR__ . '/../src/' . strtr($class, '\\\\', '/') . '.php';
    is_file($file) && require $file;
});
"""


def printed_rows(*command: str | Path) -> list[Row]:
    return [
        json.loads(line) for line in subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    ]


def installation_of(program: str) -> Path:
    return Path(shutil.which(program) or f"{program} is not on the PATH").resolve(strict=True).parent


def with_roslyn(root: Path, symbols: list[str]) -> list[Row]:
    """It is compiled by the SDK's own compiler, which needs no package from NuGet."""
    dotnet = installation_of("dotnet")
    roslyn = max(dotnet.glob("sdk/*/Roslyn/bincore"))
    references = max(dotnet.glob("packs/Microsoft.NETCore.App.Ref/*/ref/*"))
    with tempfile.TemporaryDirectory() as scratch:
        libraries = [shutil.copy(it, scratch) for it in roslyn.glob("Microsoft.CodeAnalysis*.dll")]
        program = Path(scratch, "key.dll")
        used = [f"-reference:{it}" for it in [*libraries, *references.glob("*.dll")]]
        subprocess.run(
            ["dotnet", roslyn / "csc.dll", "-nologo", f"-out:{program}", *used, HERE / "WithRoslyn.cs"], check=True
        )
        shutil.copy(roslyn / "csc.runtimeconfig.json", program.with_suffix(".runtimeconfig.json"))
        return printed_rows("dotnet", program, root, references, *symbols)


def with_kotlinc(root: Path, _: list[str]) -> list[Row]:
    jars = installation_of("kotlinc").parent / "lib"
    needed = [jars / name for name in ["kotlin-stdlib.jar", "kotlin-reflect.jar"]]
    return printed_rows("java", "-cp", jars / "kotlin-compiler.jar", HERE / "WithKotlinc.java", root, *needed)


def with_phan(root: Path, phan: Path) -> Iterator[Row]:
    (phan / "vendor").mkdir(exist_ok=True)
    (phan / "vendor/autoload.php").write_text(PHAN_LOADER)
    with tempfile.NamedTemporaryFile() as rows:
        options = ["--no-config-file", "--always-exit-successfully-after-analysis", "--output", os.devnull, "--quick"]
        command: list[str | Path] = [
            "php",
            phan / "phan",
            *options,
            "--directory",
            ".",
            "--plugin",
            HERE / "with_phan.php",
        ]
        subprocess.run(command, check=True, cwd=root, env={**os.environ, "KEY_ROWS": rows.name})
        for sort, path, *fields in map(json.loads, rows):
            yield [sort, os.path.normpath(path), *fields]
    yield from (["file", str(file.relative_to(root))] for file in root.rglob("*.php"))
