"""The pricing library and the types that the bot's parts share. It does no I/O."""
