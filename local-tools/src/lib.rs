//! What a Bridge can do on its desktop, and the consent that guards it.
