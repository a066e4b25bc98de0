//! The linked shader program: model, codec, keys and link rules.
