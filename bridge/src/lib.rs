//! The actors on the user's computer
