"""Each paper's figure numbers, captions and quoted values."""
