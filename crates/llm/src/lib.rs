//! One client for OpenAI-compatible and Anthropic endpoints.
//!
//! Every answer is a JSON object that was checked against its schema here, whatever the server
//! promised. Anything else is a [`Failure`], whose text never holds the key.

mod anthropic;
mod client;
mod dialect;
mod embeddings;
mod endpoint;
mod failure;
mod limits;
mod meter;
mod openai;
mod question;
mod schema;
mod tokens;
mod transport;
mod window;

pub use client::Client;
pub use endpoint::{Api, Endpoint};
pub use failure::Failure;
pub use limits::Limits;
pub use meter::Usage;
pub use question::{Message, Question, Role};
pub use schema::Schema;
pub use tokens::tokens;
