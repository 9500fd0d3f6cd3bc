"""`aif-open`: active inference that expands and retracts its hypotheses."""
