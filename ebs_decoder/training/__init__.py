"""Building models from recordings. Decoding imports nothing from here."""
