"""Work that an earlier run did, kept by the content of all that went into it."""
