"""RHEL 9 has SQLite 3.34, which rejects what later versions added."""

import ast
import re
from pathlib import Path

import arena

TOO_NEW = re.compile(
    r"ON CONFLICT\s+DO|\b(RETURNING|STRICT|MATERIALIZED|DROP COLUMN|DISTINCT FROM)\b"
    r"|(RIGHT|FULL)( OUTER)? JOIN|\b(unixepoch|octet_length|concat|string_agg)\(|->>"
)


def test_no_statement_needs_a_newer_sqlite():
    texts = [
        node.value
        for path in Path(arena.__file__).parent.rglob("*.py")
        if re.search("sqlite|SELECT|INSERT", source := path.read_text("utf-8"))
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    ]
    assert any("ON CONFLICT" in text for text in texts)
    assert [text for text in texts if TOO_NEW.search(text)] == []
