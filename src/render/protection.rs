//! Passwords and permissions for a PDF: AES-256, as revision 6 of the standard security handler has
//! it (ISO 32000-2, 7.6.4). It is applied to a finished file, so it serves every renderer.

use std::collections::BTreeMap;
use std::sync::Arc;

use lopdf::encryption::crypt_filters::{Aes256CryptFilter, CryptFilter};
use lopdf::{Dictionary, EncryptionState, EncryptionVersion, Permissions, dictionary};

use crate::protocol::{Action, Code, Error, Export};

const FILTER: &[u8] = b"StdCF";

/// The key of one file, and what the file says about it.
pub struct Protection(pub EncryptionState);

impl Protection {
    /// Returns `None` if the file is not to be encrypted.
    pub fn new(asked: &Export) -> Result<Option<Self>, Error> {
        let Some(option) = asked.encrypting_option() else {
            return Ok(None);
        };
        let mut permissions = Permissions::all();
        for action in asked.deny.iter().flat_map(|actions| &actions.0) {
            permissions -= match action {
                Action::Print => Permissions::PRINTABLE | Permissions::PRINTABLE_IN_HIGH_QUALITY,
                Action::Copy => Permissions::COPYABLE,
                Action::Edit => Permissions::MODIFIABLE | Permissions::ASSEMBLABLE,
                Action::Annotate => Permissions::ANNOTABLE | Permissions::FILLABLE,
            };
        }
        // An empty owner's password would open the file for anyone, so it gets one that nobody has.
        let unknown = hex::encode(secret()?);
        let filter: Arc<dyn CryptFilter> = Arc::new(Aes256CryptFilter);
        let state = EncryptionState::try_from(EncryptionVersion::V5 {
            encrypt_metadata: true,
            crypt_filters: BTreeMap::from([(FILTER.into(), filter)]),
            file_encryption_key: &secret()?,
            stream_filter: FILTER.into(),
            string_filter: FILTER.into(),
            owner_password: asked.owner_password.as_ref().map_or(&unknown, |it| &it.0),
            user_password: asked.open_password.as_ref().map_or("", |it| &it.0),
            permissions,
        });
        // The cause would quote the password.
        let mistake =
            "a password has a character that PDF does not allow, such as a tab or an emoji";
        let state = state.map_err(|_| Code::InvalidRequest.error(mistake).in_field(option))?;
        Ok(Some(Self(state)))
    }

    /// Says in the catalogue of a file of version 1.7 that its encryption is of a later one.
    pub fn declare(catalog: &mut Dictionary) {
        let level = dictionary! {"BaseVersion" => "1.7", "ExtensionLevel" => 8};
        catalog.set("Extensions", dictionary! {"ADBE" => level});
    }

    /// The encryption dictionary. PDF 2.0 deprecates the lengths of the key and `lopdf` leaves them
    /// out, but Poppler and LibreOffice cannot decrypt a file without them.
    pub fn dictionary(&self) -> lopdf::Result<Dictionary> {
        let mut dictionary = self.0.encode()?;
        dictionary.set("Length", 256);
        let filters = dictionary.get_mut(b"CF")?.as_dict_mut()?;
        filters.get_mut(FILTER)?.as_dict_mut()?.set("Length", 32);
        Ok(dictionary)
    }

    pub fn apply(&self, pdf: &[u8]) -> Result<Vec<u8>, Error> {
        let encrypt = || {
            let mut pdf = lopdf::Document::load_mem(pdf)?;
            pdf.version = "1.7".into();
            Self::declare(pdf.catalog_mut()?);
            pdf.encrypt(&self.0)?;
            let id = pdf.trailer.get(b"Encrypt")?.as_reference()?;
            pdf.set_object(id, self.dictionary()?);
            let mut bytes = Vec::new();
            pdf.save_to(&mut bytes)?;
            Ok(bytes)
        };
        encrypt().map_err(|error: lopdf::Error| {
            Code::Internal.error(format!("the PDF cannot be encrypted: {error}"))
        })
    }
}

fn secret() -> Result<[u8; 32], Error> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| Code::Internal.error(error))?;
    Ok(bytes)
}
