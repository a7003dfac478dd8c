"""Zips and folders of files, as students and course systems make them."""

import io
import zipfile


def zipped(files, method=zipfile.ZIP_DEFLATED):
    """`files` maps each name, or ZipInfo, to its text or bytes."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def link(name):
    info = zipfile.ZipInfo(name)
    info.external_attr = 0o120777 << 16
    return info


def lay_out(path, files):
    """As a zip if the path ends in .zip, and otherwise as a folder."""
    if path.suffix == ".zip":
        path.write_bytes(zipped(files))
        return path
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path
