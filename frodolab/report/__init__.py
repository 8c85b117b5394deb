"""Reports: sections of text, tables and figures, and the style of those. It knows nothing of FrodoKEM."""

__all__: list[str] = []
