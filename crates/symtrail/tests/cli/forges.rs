//! Whole organisations, listed by mocks of the forges.
