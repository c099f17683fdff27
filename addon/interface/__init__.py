"""What the operators do and the panels show, where no other part has it already."""
