"""The supplement to sparse kernel optimal scoring, one result in each file. `setting` has what they share."""
