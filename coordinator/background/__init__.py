"""Work that no message is waiting for."""
