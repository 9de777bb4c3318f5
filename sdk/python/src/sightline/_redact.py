"""The server's redactor (crates/capture/src/redact.rs), for what waits on disk before it reaches the server.

The two must agree, or an edit would no longer apply to its file. Both pass crates/capture/tests/redaction.json.
"""

from __future__ import annotations

import re
import string
from collections.abc import Iterator
from typing import Any

MARK = "[REDACTED]"
_ALPHANUMERIC = frozenset(string.ascii_letters + string.digits)
_WORD = _ALPHANUMERIC | {"_", "-"}
_SECRET_NAME = (
    r"(?:password|passwd|passphrase|secret|secret_key_base|token|(?-i:_KEY|_PASS|_PWD)|api[_-]?key"
    r"|(?:access|secret|private|signing|account|encryption|license)[_-]?key|credentials?)"
)
_VARIANT = r"(?:[_-]?(?:prod|production|dev|test|staging|live|old|new|value|[0-9]{1,2}))"
_COLOUR = r"(?:(?:\x1b|\\u001b|\\x1b|\\033)\[[0-9;]{0,12}m){0,3}"
_KEY_LINE_GAP = 200
_ISSUED = re.compile(
    r"sk-[A-Za-z0-9_-]{20,}|[sr]k_(?:live|test|prod)_[A-Za-z0-9]{16,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b"
    r"|xox[abeoprs]-[A-Za-z0-9-]{10,}|AIza[\w-]{35}|SG\.[\w-]{16,}\.[\w-]{30,}"
    r"|hooks\.slack\.com/(?:services|workflows|triggers)/[A-Za-z0-9/]{20,}"
    r"|webhook\.office\.com/webhookb2/[\w@/-]{40,}|xapp-[A-Za-z0-9-]{30,}"
    r"|discord\.com/api/webhooks/[0-9]{10,}/[\w-]{40,}|MT[AEIMQ][A-Za-z0-9]{21,23}\.[\w-]{6}\.[\w-]{27,}",
    re.ASCII,
)
_PREFIXES = """
AGE-SECRET-KEY-1 ABSK AKCp ATATT HRKU- LTAI PMAK- CLOJARS_ EZAK EZTK FLWSECK GR1348941 bedrock-api-key- dapi doo_v1_
dop_v1_ dor_v1_ dp.pt. dt0c01. duffel_live_ duffel_test_ fm1a_ fm1r_ fm2_ fo1_ gho_ ghp_ ghr_ ghs_ ghu_ github_pat_
glagent- glc_ glcbt- gldt- glffct- glft- glimt- gloas- glpat- glptt- glrt- glsa_ glsoat- gsk_ hf_ hvb. hvs. lin_api_
npm_ ntn_ ops_eyJ p8e- pnu_ pplx- pscale_oauth_ pscale_pw_ pscale_tkn_ pul- pypi-Ag rdme_ rubygems_ sgp_ sha256~
shippo_live_ shippo_test_ shpat_ shpca_ shppa_ shpss_ sntrys_ sntryu_ sq0atp- whsec_ xai- xkeysib- ya29.
"""
_PREFIX = re.compile("|".join(map(re.escape, _PREFIXES.split())))
_AFTER_PREFIX = re.compile(r"[A-Za-z0-9+/]{32,}={1,2}|[A-Za-z0-9+/]{80,}|[\w-]{20,}(?:\.[\w-]{20,})*", re.ASCII)
_AUTHORIZATION = re.compile(r"(?:[Bb]earer|Basic|: [Tt]oken|: Bot) ([\w.~+/=-]{12,})", re.ASCII)
_URL_PASSWORD = re.compile(r"""://[^\s:/@"'\\]{0,64}:([^\s/@"'\\$<{%\[][^\s/@"'\\]{0,128})@""")
_URL_USER = re.compile(r"://([\w-]{20,128})(?::[\w-]{0,20})?@", re.ASCII)
_BOT_TOKEN = re.compile(r"[0-9]{8}:(AA[\w-]{32,})", re.ASCII)
_SIGNING_KEY = re.compile(r"""SECRET_KEY ?= ?\\?["']([^\s"'\\{\[]{32,})\\?["']""")
_COOKIES = re.compile(r"""Cookie: [^\n'"\\]*""")
_LATER_COOKIE = re.compile(r"; ?[A-Za-z0-9_.-]+=([A-Za-z0-9_.%+/=:-]{8,})")
_REST_OF_AN_OPTION = re.compile(r"[a-z-]*=.")
_ARGUMENT_VALUE = r"""([^\s'"\\$;\[]{4,})"""
# These search ahead from their first word. Where that fails, the second branch passes over what was searched,
# which this backtracking engine would otherwise search again from every later such word.
_WEB_TOKEN = re.compile(r"(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})|eyJ[\w-]*", re.ASCII)
_ARGUMENTS = [
    re.compile(rf"""curl (?:[^\n|]*?(?:-u|--user) ['"]?[\w.@-]+:{_ARGUMENT_VALUE}|[^\n|]*)"""),
    re.compile(rf"mysql\w*(?: (?:(?:[^\n|]*? )?-p{_ARGUMENT_VALUE}|[^\n|]*))?"),
    re.compile(rf"""(?:sshpass -p ?['"]?|Cookie: \w+=){_ARGUMENT_VALUE}"""),
]
_SEPARATORS = [
    r"""(?:(?::[ \t]*[&\w][\w.\[\]<>|&' ]{0,40}?| \w{1,20}) = |\\?["'], ?| ?(?:\|\||\?\?) ?)(?P<literal>\\?["'`])""",
    r"""(?P<deployed>:-|\\?["']?(?:[\s0-9+→]|\\n){1,40}value: )""",
    r"""\\?["']?\]?[ \t]*(?::{1,3}=|[.?+]=|\?\?=|=>|[:=])[ \t]*""",
    r">(?:\s|\\n){0,40}",
    " ",
]
_NAMED = re.compile(
    rf"(?P<name>{_SECRET_NAME}(?:{_VARIANT}|(?P<suffix>(?:_|(?-i:[A-Z][a-z]))\w{{1,24}}))?)"
    rf"{_COLOUR}(?P<separator>{'|'.join(_SEPARATORS)}){_COLOUR}"
    r"""(?P<quote>\\?["'`])?(?P<value>[\w+/=.~!@#%^*$&-]{6,})""",
    re.ASCII | re.IGNORECASE,
)
_HARMLESS_SUFFIX = re.compile(r"(?i)(?:ids?|name|ur[il]|path|file|type|hash|sha[0-9]*|digest|print|arn|ref|version)\Z")
_LOOKUP = re.compile(r"""(?i)(?:env|environ\.get|env\.fetch|property)\(\\?["']\Z""")
_COLOUR_AT_END = re.compile(r"\[[0-9;]{0,12}m\Z")
_WORDS = re.compile(r"(?:[a-z]*|[0-9]{1,4})(?:[-_](?:[a-z]*|[0-9]{1,4}))*")
_IS_SECRET_NAME = re.compile(rf"{_SECRET_NAME}{_VARIANT}?\Z", re.ASCII | re.IGNORECASE)
_PRIVATE_KEY = re.compile(r"PRIVATE KEY(?: BLOCK)?-----(.*?)(?:-----END |\Z)", re.DOTALL)
_KEY_MATERIAL = re.compile(r"(?:\\n)?([A-Za-z0-9+/]{40,}={0,2}|[A-Za-z0-9+/]{8,}={1,2})")


def redact(text: str) -> str:
    pieces: list[str] = []
    copied = 0
    for start, end in sorted(_secrets(text)):
        if start >= copied:
            pieces += [text[copied:start], MARK]
        copied = max(copied, end)
    return "".join(pieces) + text[copied:]


def redact_value(value: Any) -> Any:
    """Redacts every string, also where the name that marks it as secret is its key."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, list):
        return [redact_value(item) for item in value]
    if isinstance(value, dict):
        return {key: MARK if _names_secret(key, item) else redact_value(item) for key, item in value.items()}
    return value


def _names_secret(key: str, value: object) -> bool:
    if not isinstance(value, str) or not _IS_SECRET_NAME.search(key):
        return False
    return len(value.encode()) < 1000 and MARK in redact(f'{key}: "{value}"')


def _secrets(text: str) -> Iterator[tuple[int, int]]:
    issued = [*_ISSUED.finditer(text), *(found for found in _WEB_TOKEN.finditer(text) if found[1])]
    yield from (found.span() for found in issued if _starts_word(text, found) and not _WORDS.fullmatch(found[0]))
    yield from _prefixed_keys(text)
    yield from (it.span(1) for it in _AUTHORIZATION.finditer(text) if _looks_random(it[1]) or it[1].endswith("="))
    for pattern in _ARGUMENTS:
        yield from (it.span(1) for it in pattern.finditer(text) if it[1] and not _REST_OF_AN_OPTION.match(it[1]))
    for header in _COOKIES.finditer(text):
        yield from (it.span(1) for it in _LATER_COOKIE.finditer(text, *header.span()) if _looks_random(it[1]))
    for pattern in (_URL_PASSWORD, _BOT_TOKEN):
        yield from (it.span(1) for it in pattern.finditer(text))
    yield from (it.span(1) for it in _URL_USER.finditer(text) if _looks_random(it[1]))
    yield from (it.span(1) for it in _SIGNING_KEY.finditer(text) if not _is_plain_word(it[1]))
    yield from (found.span("value") for found in _NAMED.finditer(text) if _is_assigned_secret(text, found))
    for block in _PRIVATE_KEY.finditer(text):
        yield from _key_lines(text, *block.span(1))


def _prefixed_keys(text: str) -> Iterator[tuple[int, int]]:
    searched_until = 0
    for prefix in _PREFIX.finditer(text):
        is_candidate = prefix.start() >= searched_until and _starts_word(text, prefix)
        if is_candidate and (rest := _AFTER_PREFIX.match(text, prefix.end())):
            searched_until = rest.end()
            if any(map(_is_jumble, re.split("[-_]", rest[0]))):
                yield prefix.start(), searched_until


def _is_jumble(part: str) -> bool:
    has_mixed_case = len(part) < sum(map(str.isupper, part)) * 3 < len(part) * 2
    return _looks_random(part) or (len(part) >= 20 and has_mixed_case)


def _starts_word(text: str, found: re.Match[str]) -> bool:
    before = text[max(found.start() - 16, 0) : found.start()]
    return before[-1:] not in _ALPHANUMERIC or before.endswith(("\\n", "\\t")) or bool(_COLOUR_AT_END.search(before))


def _key_lines(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """None if the header is just a constant in code."""
    last = None
    for line in _KEY_MATERIAL.finditer(text, start, end):
        if line.start(1) - (last.end(1) if last else start) > _KEY_LINE_GAP or (last and last[1].endswith("=")):
            return
        if last or (len(line[1]) >= 40 and _looks_random(line[1])):
            yield line.span(1)
            last = line


def _is_assigned_secret(text: str, found: re.Match[str]) -> bool:
    """Tells `token = "x9Fq…"` from code such as `token = next_token` and from prose."""
    value, separator, name = found["value"], found["separator"], found["name"]
    word_start = found.start()
    while word_start and text[word_start - 1] in _WORD:
        word_start -= 1
    is_option = text.startswith("--", word_start, found.start())
    is_code = text.startswith(("(", "["), found.end()) or value[0] in "$%/.~-=*"
    is_a_name = _is_plain_word(value) and _IS_SECRET_NAME.search(value)
    is_in_a_list = "," in separator and not _LOOKUP.search(text[max(word_start - 16, 0) : word_start])
    if is_code or is_a_name or is_in_a_list or (separator == " " and not is_option):
        return False
    if found["suffix"] and not _IS_SECRET_NAME.search(name):
        is_long_word = len(value) >= 20 and "." not in value
        return is_long_word and _looks_random(value) and not _HARMLESS_SUFFIX.search(found["suffix"])
    is_password = "pass" in name.lower() or name.startswith("_PWD")
    if found["deployed"] or (separator == "=" and (is_option or name == name.upper())):
        return _looks_random(value) or is_password or (len(value) >= 16 and not _is_plain_word(value))
    if found["quote"] or found["literal"]:
        return _looks_random(value) or (is_password and not _is_plain_word(value))
    return _looks_random(value) and (len(value) >= 20 or is_password) and "." not in value


def _looks_random(value: str) -> bool:
    """Letters and digits mixed more than a name like `oauth2_token_v1` mixes them."""
    if len(value) < 8 or not any(map(str.isdigit, value)) or not any(map(str.isalpha, value)):
        return False
    turns = sum(left.isdigit() != right.isdigit() for left, right in zip(value, value[1:]))
    is_one_word = len(value) >= 16 and "_" not in value and "." not in value
    return turns >= 4 or is_one_word or (len(value) >= 24 and sum(map(str.isupper, value)) * 3 > len(value))


def _is_plain_word(value: str) -> bool:
    return all(it.isalpha() or it in "_-." for it in value)
