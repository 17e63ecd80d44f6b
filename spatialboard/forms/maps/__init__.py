"""Reading depth and point maps, and placing them on an item's image."""
