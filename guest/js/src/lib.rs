//! JavaScript and TypeScript, on QuickJS.
