"""A read-only Model Context Protocol server, through which an assistant such as Claude reads the reviews."""
