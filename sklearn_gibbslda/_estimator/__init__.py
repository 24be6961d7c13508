"""scikit-learn's contract: parameters, input checks, fitted attributes and callbacks."""
