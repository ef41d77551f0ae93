//! Biscuit as a signed, append-only envelope. Each block carries its content as the block's context, which is signed.
//! Biscuit's own Datalog is not evaluated, so a block that has any is refused and never ignored.

use biscuit_auth::{
    Biscuit, KeyPair, PrivateKey, PublicKey, UnverifiedBiscuit,
    builder::{Algorithm, BlockBuilder},
};

use crate::Error;

/// The most characters in a token.
pub const MAX_LENGTH: usize = 128 * 1024;

/// The most blocks in a token: the minted one, and one for each attenuation.
pub const MAX_BLOCKS: usize = 64;

const PRIVATE_PREFIX: &str = "ed25519-private/";
const PUBLIC_PREFIX: &str = "ed25519/";

fn invalid(reason: impl ToString) -> Error {
    Error::InvalidToken(reason.to_string())
}

fn within_length(token: &str) -> Result<(), Error> {
    if token.len() > MAX_LENGTH { Err(invalid(format!("it is longer than {MAX_LENGTH} characters"))) } else { Ok(()) }
}

fn within_blocks(token: UnverifiedBiscuit) -> Result<UnverifiedBiscuit, Error> {
    if token.block_count() > MAX_BLOCKS {
        Err(invalid(format!("it has more than {MAX_BLOCKS} blocks")))
    } else {
        Ok(token)
    }
}

fn read(token: &str) -> Result<UnverifiedBiscuit, Error> {
    within_length(token)?;
    within_blocks(UnverifiedBiscuit::from_base64(token).map_err(|_| invalid("it is malformed or cut short"))?)
}

/// A private key and its public key.
#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Keys {
    /// Mints tokens.
    pub private_key: String,
    /// Verifies them.
    pub public_key: String,
}

/// Makes new keys.
pub fn generate_keys() -> Keys {
    let pair = KeyPair::new_with_algorithm(Algorithm::Ed25519);
    Keys {
        private_key: PRIVATE_PREFIX.to_owned() + &pair.private().to_bytes_hex(),
        public_key: PUBLIC_PREFIX.to_owned() + &pair.public().to_bytes_hex(),
    }
}

/// Signs a token whose first block carries `content`.
///
/// # Errors
///
/// If the key is malformed, or the token would be too long. The message never holds the key.
pub fn mint(private_key: &str, content: String) -> Result<String, Error> {
    let key = private_key
        .strip_prefix(PRIVATE_PREFIX)
        .and_then(|digits| PrivateKey::from_bytes_hex(digits, Algorithm::Ed25519).ok())
        .ok_or_else(|| Error::InvalidOption("privateKey is not a private key from generateKeyPair()".to_owned()))?;
    let biscuit = Biscuit::builder().context(content).build(&KeyPair::from(&key)).map_err(invalid)?;
    let token = biscuit.to_base64().map_err(invalid)?;
    within_length(&token).map(|()| token)
}

/// Adds a block that carries `content`.
///
/// # Errors
///
/// If the token cannot be read, or would pass a limit.
pub fn attenuate(token: &str, content: String) -> Result<String, Error> {
    let longer = read(token)?.append(BlockBuilder::new().context(content)).map_err(invalid)?;
    let token = within_blocks(longer)?.to_base64().map_err(invalid)?;
    within_length(&token).map(|()| token)
}

/// The revocation id of each block, in hexadecimal. The token is not verified.
///
/// # Errors
///
/// If the token cannot be read.
pub fn ids(token: &str) -> Result<Vec<String>, Error> {
    let hexadecimal = |id: &Vec<u8>| id.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    Ok(read(token)?.revocation_identifiers().iter().map(hexadecimal).collect())
}

/// Verifies a token, and gives the content of each block.
///
/// # Errors
///
/// If a key is malformed, the token cannot be read, or no key verifies it.
pub fn open(token: &str, trusted_keys: &[String]) -> Result<Vec<String>, Error> {
    let public_key = |(index, key): (usize, &String)| {
        key.strip_prefix(PUBLIC_PREFIX)
            .and_then(|digits| PublicKey::from_bytes_hex(digits, Algorithm::Ed25519).ok())
            .ok_or_else(|| {
                Error::InvalidOption(format!("trustedKeys[{index}] is not a public key from generateKeyPair()"))
            })
    };
    let keys = trusted_keys.iter().enumerate().map(public_key).collect::<Result<Vec<_>, _>>()?;
    read(token)?;
    let verified =
        keys.into_iter().find_map(|key| Biscuit::from_base64(token, key).ok()).ok_or(Error::UntrustedToken)?;
    let content = |(index, context): (usize, Option<String>)| {
        let has_no_datalog = verified.print_block_source(index).is_ok_and(|source| source.is_empty());
        context.filter(|_| has_no_datalog).ok_or_else(|| invalid(format!("block {index} was not made by sandkeep")))
    };
    verified.context().into_iter().enumerate().map(content).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_with_datalog_is_refused_and_not_ignored() {
        let Keys { private_key, public_key } = generate_keys();
        let token = attenuate(&mint(&private_key, "first".into()).unwrap(), "second".into()).unwrap();
        let keys = [public_key];
        assert_eq!(open(&token, &keys).unwrap(), ["first", "second"]);

        let block = BlockBuilder::new().context("third".into()).check("check if false").unwrap();
        let foreign = read(&token).unwrap().append(block).unwrap().to_base64().unwrap();
        assert_eq!(open(&foreign, &keys), Err(invalid("block 2 was not made by sandkeep")));
    }
}
