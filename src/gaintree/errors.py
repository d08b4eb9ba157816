"""The exception and the warning that gaintree addresses to its users."""


class GaintreeError(ValueError):
    """A mistake in the input. The message names the cause and the fix."""


class GaintreeNote(UserWarning):
    """Something done on the user's behalf, such as leaving out a row identifier."""
