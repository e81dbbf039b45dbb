"""One module for each kind of measurement, each with a function `measure(settings, report)`."""
