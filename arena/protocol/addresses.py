"""The usual host and ports, and how an address is written."""

LOOPBACK = "127.0.0.1"
BOT_PORT = 7654
WEB_PORT = 7655
TLS_PORT = 7656


def format_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
