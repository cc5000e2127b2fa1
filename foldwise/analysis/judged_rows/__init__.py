"""Which rows a test or a comparison may rest on."""
