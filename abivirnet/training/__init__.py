"""Fitting a captioner to a dataset."""
