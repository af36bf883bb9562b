//! Tests of the pass manager, the dependences and the Scop passes.

mod dependences;
mod files;
mod layers;
mod manager;
mod nests;
mod properties;
mod support;
