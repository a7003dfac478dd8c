"""Given a script and the names of modules beside it, prints what this Python makes of them.

The first word counts the script's imports that it lacks. The others are the names that hide a library.
"""

import ast
import os
import sys
from importlib.util import find_spec


def imports(node):
    """Those in a `try` are taken to be optional."""
    if isinstance(node, ast.Import):
        yield from (alias.name.partition(".")[0] for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and not node.level:
        yield node.module.partition(".")[0]
    elif not isinstance(node, ast.Try):
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


def missing(script):
    folder, seen, files, count = os.path.dirname(script), {"__main__"}, [script], 0
    while files:
        try:
            with open(files.pop(), "rb") as file:
                names = set(imports(ast.parse(file.read()))) - seen
        except (SyntaxError, ValueError, OSError):  # It may need a newer Python.
            count += 1
            continue
        seen |= names
        for name in names:
            own = os.path.join(folder, name)
            if os.path.isfile(own + ".py"):
                files.append(own + ".py")
            elif not os.path.isdir(own) and not find_spec(name):
                count += 1
    return count


print(missing(sys.argv[1]), *filter(find_spec, sys.argv[2:]))
