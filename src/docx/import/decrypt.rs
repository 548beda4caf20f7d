//! Removes a password, by the agile and the standard encryption of MS-OFFCRYPTO.

use std::io::{Cursor, Read};

use aes::cipher::{Array, BlockCipherDecrypt, BlockModeDecrypt, KeyInit, KeyIvInit};
use aes::{Aes128, Aes192, Aes256};
use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Mac, SimpleHmac};
use sha1::Sha1;
use sha2::digest::{Digest, common::BlockSizeUser};
use sha2::{Sha256, Sha384, Sha512};

use crate::limits::MAX_SPIN_COUNT;
use crate::xml::{Element, Encoding, Ns, parse_document};
use crate::{Error, ErrorKind};

const AES_BLOCK: usize = 16;
/// Agile encryption starts a new chain after this many bytes.
const SEGMENT: usize = 4096;
const STANDARD_SPIN_COUNT: u32 = 50_000;
/// Elements in the description of the encryption, which has a few for each recipient.
const MAX_DESCRIPTION: usize = 1_000;

// The specification's constants, which make a different key for each purpose.
const FOR_VERIFIER: [u8; 8] = 0xFEA7_D276_3B4B_9E79_u64.to_be_bytes();
const FOR_VERIFIER_HASH: [u8; 8] = 0xD7AA_0F6D_3061_344E_u64.to_be_bytes();
const FOR_KEY: [u8; 8] = 0x146E_0BE7_ABAC_D0D6_u64.to_be_bytes();
const FOR_MAC_KEY: [u8; 8] = 0x5FB2_AD01_0CB9_E1F6_u64.to_be_bytes();
const FOR_MAC: [u8; 8] = 0xA067_7F02_B22C_8433_u64.to_be_bytes();

fn damaged() -> Error {
    Error::invalid_document("the password-protected file is damaged")
}

fn unsupported() -> Error {
    Error::unsupported("the file is not encrypted with AES and a password")
        .with_hint("save an unprotected copy in Word")
}

fn wrong_password() -> Error {
    Error::new(ErrorKind::WrongPassword, "the password is wrong")
}

/// Decrypts a file, and returns the zip file inside.
pub fn decrypt(bytes: &[u8], password: Option<&str>) -> Result<Vec<u8>, Error> {
    let password = password.ok_or_else(|| {
        let message = "the file is password-protected";
        Error::new(ErrorKind::PasswordRequired, message).with_hint("give its password")
    })?;
    let password: Vec<u8> = password.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let mut file = cfb::CompoundFile::open(Cursor::new(bytes)).map_err(|_| damaged())?;
    let mut stream = |name: &str| {
        let mut content = Vec::new();
        let stream = file.open_stream(name);
        let read = stream.and_then(|it| it.take(bytes.len() as u64).read_to_end(&mut content));
        read.map(|_| content).map_err(|_| damaged())
    };
    let (info, package) = (stream("EncryptionInfo")?, stream("EncryptedPackage")?);
    let (length, encrypted) = package.split_first_chunk().ok_or_else(damaged)?;
    let mut plain = match info.split_at_checked(8).ok_or_else(damaged)? {
        ([4, 0, 4, 0, ..], xml) => agile(xml, &password, &package)?,
        ([2..=4, 0, 2, 0, ..], header) => standard(header, &password, encrypted)?,
        _ => return Err(unsupported()),
    };
    let length = usize::try_from(u64::from_le_bytes(*length)).ok();
    plain.truncate(length.filter(|&it| it <= plain.len()).ok_or_else(damaged)?);
    Ok(plain)
}

/// Decrypts the whole blocks of `data`: chained from `iv`, or each on its own.
fn aes(key: &[u8], iv: Option<&[u8]>, data: &[u8]) -> Result<Vec<u8>, Error> {
    let mut data = data[..data.len() - data.len() % AES_BLOCK].to_vec();
    let (blocks, _) = Array::slice_as_chunks_mut(&mut data);
    macro_rules! with {
        ($cipher:ty) => {
            match iv {
                Some(iv) => cbc::Decryptor::<$cipher>::new_from_slices(key, &fit(iv, AES_BLOCK))
                    .map(|mut cipher| cipher.decrypt_blocks(blocks)),
                None => <$cipher>::new_from_slice(key).map(|cipher| cipher.decrypt_blocks(blocks)),
            }
        };
    }
    let done = match key.len() {
        16 => with!(Aes128),
        24 => with!(Aes192),
        _ => with!(Aes256),
    };
    done.map(|()| data).map_err(|_| unsupported())
}

/// Cuts or pads a hash to the length of a key or a block.
fn fit(bytes: &[u8], length: usize) -> Vec<u8> {
    let mut fitted = bytes.to_vec();
    fitted.resize(length, 0x36);
    fitted
}

#[derive(Clone, Copy)]
struct Hash {
    of: fn(&[u8], &[u8]) -> Vec<u8>,
    mac: fn(&[u8], &[u8]) -> Vec<u8>,
}

impl Hash {
    fn new<D: Digest + BlockSizeUser>() -> Self {
        Self {
            of: |first, second| {
                let hash = D::new_with_prefix(first).chain_update(second);
                hash.finalize().to_vec()
            },
            mac: |key, data| {
                let mac = SimpleHmac::<D>::new_from_slice(key).expect("any length of key will do");
                mac.chain_update(data).finalize().into_bytes().to_vec()
            },
        }
    }

    fn stretch(self, salt: &[u8], password: &[u8], spins: u32) -> Vec<u8> {
        let first = (self.of)(salt, password);
        (0..spins).fold(first, |hash, spin| (self.of)(&spin.to_le_bytes(), &hash))
    }
}

/// What the descriptions of the password's key and of the content's key have in common.
struct Cipher {
    hash: Hash,
    salt: Vec<u8>,
    key_bytes: usize,
    hash_bytes: usize,
}

impl Cipher {
    fn read(element: &Element) -> Result<Self, Error> {
        let text = |name| element.attribute(Ns::None, name).unwrap_or_default();
        if text("cipherAlgorithm") != "AES" || text("cipherChaining") != "ChainingModeCBC" {
            return Err(unsupported());
        }
        let hash = match &*text("hashAlgorithm") {
            "SHA1" | "SHA-1" => Hash::new::<Sha1>(),
            "SHA256" => Hash::new::<Sha256>(),
            "SHA384" => Hash::new::<Sha384>(),
            "SHA512" => Hash::new::<Sha512>(),
            _ => return Err(unsupported()),
        };
        Ok(Self {
            hash,
            salt: binary(element, "saltValue")?,
            key_bytes: usize::from(text("keyBits").parse::<u16>().map_err(|_| damaged())? / 8),
            hash_bytes: (hash.of)(&[], &[]).len(),
        })
    }
}

fn binary(element: &Element, name: &str) -> Result<Vec<u8>, Error> {
    let text = element.attribute(Ns::None, name).ok_or_else(damaged)?;
    BASE64_STANDARD.decode(&*text).map_err(|_| damaged())
}

fn agile(xml: &[u8], password: &[u8], package: &[u8]) -> Result<Vec<u8>, Error> {
    let (_, xml) = Encoding::decode(xml.to_vec()).map_err(|_| damaged())?;
    let (top, _) = parse_document(xml, MAX_DESCRIPTION).map_err(|_| damaged())?;
    let named = |name| top.descendants().filter(move |it| it.local() == name);
    let content = Cipher::read(named("keyData").next().ok_or_else(damaged)?)?;
    // A key for a certificate has the same name, and no count.
    let (lock, spins) = named("encryptedKey")
        .find_map(|it| Some((it, it.attribute(Ns::None, "spinCount")?)))
        .ok_or_else(unsupported)?;
    let spins = spins.parse().ok().filter(|&spins| spins <= MAX_SPIN_COUNT);
    let spins = spins.ok_or_else(|| {
        let message = format!("the file asks for more than {MAX_SPIN_COUNT} rounds of hashing");
        Error::too_large(message)
    })?;

    let cipher = Cipher::read(lock)?;
    let stretched = cipher.hash.stretch(&cipher.salt, password, spins);
    let unlock = |name, purpose: &[u8], length| {
        let key = fit(&(cipher.hash.of)(&stretched, purpose), cipher.key_bytes);
        aes(&key, Some(&cipher.salt), &binary(lock, name)?).map(|plain| fit(&plain, length))
    };
    let verifier = unlock(
        "encryptedVerifierHashInput",
        &FOR_VERIFIER,
        cipher.salt.len(),
    )?;
    let expected = unlock(
        "encryptedVerifierHashValue",
        &FOR_VERIFIER_HASH,
        cipher.hash_bytes,
    )?;
    if (cipher.hash.of)(&verifier, &[]) != expected {
        return Err(wrong_password());
    }

    let key = unlock("encryptedKeyValue", &FOR_KEY, content.key_bytes)?;
    let open = |purpose: &[u8], data: &[u8]| {
        aes(&key, Some(&(content.hash.of)(&content.salt, purpose)), data)
    };
    if let Some(integrity) = named("dataIntegrity").next() {
        let value = |name, purpose: &[u8]| {
            let mut plain = open(purpose, &binary(integrity, name)?)?;
            plain.truncate(content.hash_bytes);
            Ok::<_, Error>(plain)
        };
        let mac = (content.hash.mac)(&value("encryptedHmacKey", &FOR_MAC_KEY)?, package);
        if mac != value("encryptedHmacValue", &FOR_MAC)? {
            return Err(damaged());
        }
    }
    let mut plain = Vec::with_capacity(package.len());
    for (segment, index) in package[8..].chunks(SEGMENT).zip(0_u32..) {
        plain.extend(open(&index.to_le_bytes(), segment)?);
    }
    Ok(plain)
}

/// Word 2007's scheme. `info` holds the length of a header, that header, and the verifier.
fn standard(info: &[u8], password: &[u8], encrypted: &[u8]) -> Result<Vec<u8>, Error> {
    let bytes = |start: usize, length: usize| info.get(start..start + length).ok_or_else(damaged);
    let number = |start| {
        let field = bytes(start, 4)?.try_into().map_err(|_| damaged())?;
        Ok::<_, Error>(u32::from_le_bytes(field) as usize)
    };
    let key_bytes = match number(12)? {
        0x660E => 16,
        0x660F => 24,
        0x6610 => 32,
        _ => return Err(unsupported()),
    };
    let verifier = 4 + number(0)?;
    let hash = Hash::new::<Sha1>();
    let stretched = hash.stretch(bytes(verifier + 4, 16)?, password, STANDARD_SPIN_COUNT);
    let seed = (hash.of)(&stretched, &[0; 4]);
    let half = |pad: u8| {
        let block: [u8; 64] = std::array::from_fn(|at| pad ^ seed.get(at).unwrap_or(&0));
        (hash.of)(&block, &[])
    };
    let key = &[half(0x36), half(0x5C)].concat()[..key_bytes];
    let proof = (hash.of)(&aes(key, None, bytes(verifier + 20, 16)?)?, &[]);
    if !aes(key, None, bytes(verifier + 40, 32)?)?.starts_with(&proof) {
        return Err(wrong_password());
    }
    aes(key, None, encrypted)
}
