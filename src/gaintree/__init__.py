"""Decision trees that people read: ID3, C4.5 and CART, with the working shown."""
