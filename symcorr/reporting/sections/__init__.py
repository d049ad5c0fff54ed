"""What each section of a report says, as blocks that any format can draw."""
