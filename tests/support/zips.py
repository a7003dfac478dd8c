"""Archives and folders of files, as students and course systems make them."""

import io
import tarfile
import zipfile


def zipped(files, method=zipfile.ZIP_DEFLATED):
    """`files` maps each name, or ZipInfo, to its text or bytes."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(files, packing="gz", **options):
    """`files` maps each name, or TarInfo, to its text or bytes."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=f"w:{packing}", **options) as archive:
        for name, content in files.items():
            info = name if isinstance(name, tarfile.TarInfo) else tarfile.TarInfo(name)
            info.size = len(content := content.encode() if isinstance(content, str) else content)
            archive.addfile(info, io.BytesIO(content))
    return data.getvalue()


def tar_entry(name, **fields):
    info = tarfile.TarInfo(name)
    for field, value in fields.items():
        setattr(info, field, value)
    return info


def link(name):
    info = zipfile.ZipInfo(name)
    info.external_attr = 0o120777 << 16
    return info


def lay_out(path, files):
    """As an archive if the path ends in .zip or .tar.gz, and otherwise as a folder."""
    if path.suffix in (".zip", ".gz"):
        path.write_bytes(zipped(files) if path.suffix == ".zip" else tarred(files))
        return path
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return path
