"""The whole KEM: a controller, a conveyor of bytes and entries, a sponge, and the matrix unit with its feeder."""

__all__: list[str] = []
