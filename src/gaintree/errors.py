"""The exception and the warning that gaintree addresses to its users."""


class GaintreeError(ValueError):
    """A mistake in the input. The message names the cause and the fix."""


class GaintreeNote(UserWarning):
    """Something done on the user's behalf, such as leaving out a row identifier."""


class NoWeightError(GaintreeError):
    """No row counts. That is no mistake in one part of a larger table."""

    def __init__(
        self, message: str = "Every sample weight is zero. Give at least one row a positive weight."
    ) -> None:
        super().__init__(message)
