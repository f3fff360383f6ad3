"""Showing a dataset to people: `terminal` for `storytok inspect`, `page` for `storytok report`."""
