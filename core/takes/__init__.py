"""Records a fall so that it can be locked, and continues one from the middle."""
