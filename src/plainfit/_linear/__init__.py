"""What linear models share, whether in `linear_model` or in `svm`: checks, predictions, saving."""
