"""The usual ports, and how an address is written."""

BOT_PORT = 7654
WEB_PORT = 7655
TLS_PORT = 7656


def format_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
