"""The scikit-learn face of gaintree: estimators, and the functions that take or give one."""
