"""Finds the names that the public headers declare and docs/reference.md does not list."""

import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

Node = dict[str, Any]
NAMED = ("Function", "CXXMethod", "Field", "Var", "Enum", "EnumConstant", "CXXRecord", "TypeAlias")
TEMPLATES = ("FunctionTemplate", "ClassTemplate", "VarTemplate", "TypeAliasTemplate")
KINDS = {f"{kind}Decl" for kind in (*NAMED, *TEMPLATES, "Concept", "Using")}
SCOPES = {"NamespaceDecl", "CXXRecordDecl", "ClassTemplateDecl", "EnumDecl"}


def declarations(dump: str) -> Iterator[Node]:
    """Clang's dump is JSON values in a row, and names a file only where it changes."""
    file = ""

    def fill_in(node: Node) -> Node:
        nonlocal file
        if "offset" in node:
            file = node.setdefault("file", file)
        return node

    decoder = json.JSONDecoder(object_hook=fill_in)
    for start in re.finditer(r"^\{", dump, re.MULTILINE):
        yield decoder.raw_decode(dump, start.start())[0]


def names_in(node: Node) -> Iterator[tuple[str, str]]:
    """The file and name of a declaration, and of its public members."""
    name = node.get("name", "")
    if name == "detail" or node.get("isImplicit"):
        return
    defined = node["kind"] != "CXXRecordDecl" or node.get("completeDefinition")
    if node["kind"] in KINDS and defined and "file" in node["loc"]:
        yield node["loc"]["file"], name.split("::")[-1]
    public = node.get("tagUsed") != "class"
    for member in node.get("inner", []) if node["kind"] in SCOPES else []:
        if member["kind"] == "AccessSpecDecl":
            public = member["access"] == "public"
        elif public:
            yield from names_in(member)


def undocumented(
    clang: Sequence[str], include: Path, headers: Sequence[Path], reference: str
) -> list[str]:
    """A name must stand in code under a heading that names its header."""
    listed: dict[str, set[str]] = defaultdict(set)
    for section in reference.split("\n#"):
        words = re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", section)))
        for header in re.findall(r"`([^`]+)`", section.partition("\n")[0]):
            listed[header].update(words)

    dump = ["-skip-function-bodies", "-ast-dump=json", "-ast-dump-filter=gpubench"]
    command = [*clang, "-fsyntax-only", *(f"-Xclang={flag}" for flag in dump), "-"]
    source = "".join(f'#include "{header}"\n' for header in headers)
    done = subprocess.run(command, input=source, check=True, stdout=subprocess.PIPE, text=True)
    spaces = (node for node in declarations(done.stdout) if node.get("name") == "gpubench")
    declared = {(Path(file), name) for space in spaces for file, name in names_in(space)}
    if not declared:
        return ["clang's dump held no names"]
    for path in headers:
        macros = re.findall(r"^#define (GPUBENCH(?!_DETAIL)\w*)", path.read_text(), re.MULTILINE)
        declared.update((path, macro) for macro in macros)
    return sorted(
        f"{path.relative_to(include)}: {name}"
        for path, name in declared
        if path in headers
        and name.isidentifier()
        and name not in listed[str(path.relative_to(include))]
    )
