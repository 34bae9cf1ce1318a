//! The functions and the struct that `src/init.c` declares.

#![expect(unsafe_code, reason = "C hands over pointers")]

use std::any::Any;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{self, NonNull};
use std::sync::{Arc, Mutex, PoisonError};

use arrow_buffer::{Buffer, ScalarBuffer};

use crate::job;
use crate::value::{Handle, NA, Value};

const NULL: c_int = 0;
const LOGICALS: c_int = 1;
const INTEGERS: c_int = 2;
const NUMBERS: c_int = 3;
const TEXTS: c_int = 4;
const BYTES: c_int = 5;
const LIST: c_int = 6;
const HANDLE: c_int = 7;

/// A [`Value`] as C sees it.
#[repr(C)]
pub struct View {
    kind: c_int,
    length: usize,
    /// The elements: for a list, views; for texts, R's strings in a request, and C strings or null
    /// in a reply. A handle is a pointer from [`Arc::into_raw`].
    data: *const c_void,
    /// The names of a list's items, as texts, or null.
    names: *const *const c_void,
    /// The R vector that holds these numbers, if C keeps it alive until its [`Loan`] ends.
    lender: *mut c_void,
}

/// Gives the bytes of one of R's strings, or null for `NA`, and says if it is marked as Latin-1.
type Spell = unsafe extern "C" fn(*const c_void, &mut bool) -> *const c_char;

/// A view with the memory that it points to.
#[repr(C)]
pub struct Reply {
    view: View,
    memory: Vec<Box<dyn Any>>,
}

/// The addresses of the vectors that R may have back. A loan may end on any thread.
static RETURNED: Mutex<Vec<usize>> = Mutex::new(Vec::new());

struct Loan(usize);

impl Drop for Loan {
    fn drop(&mut self) {
        RETURNED.lock().unwrap_or_else(PoisonError::into_inner).push(self.0);
    }
}

/// Answers a request of `ask`. Give the reply to [`amostra_free_reply`].
///
/// # Safety
/// `request` must be as [`View`] describes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amostra_send(request: &View, spell: Spell) -> Box<Reply> {
    // SAFETY: the caller's promise.
    let answer = catch_unwind(AssertUnwindSafe(|| job::answer(&unsafe { request.read(spell) })));
    let mut memory = Vec::new();
    let view = View::of(answer.unwrap_or_else(|panic| job::fault(&*panic)), &mut memory);
    Box::new(Reply { view, memory })
}

/// Frees a reply. C has taken over its handles.
#[unsafe(no_mangle)]
pub extern "C" fn amostra_free_reply(_: Box<Reply>) {}

/// Gives up a handle.
///
/// # Safety
/// It must come from a reply, and not be used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn amostra_free_handle(handle: *const c_void) {
    // SAFETY: `View::of` made it with `Arc::into_raw`.
    drop(unsafe { Arc::from_raw(handle.cast::<Handle>()) });
}

/// A vector whose loan has ended, or null if there is no other.
#[unsafe(no_mangle)]
pub extern "C" fn amostra_returned() -> *mut c_void {
    let address = RETURNED.lock().unwrap_or_else(PoisonError::into_inner).pop();
    address.map_or(ptr::null_mut(), ptr::with_exposed_provenance_mut)
}

impl View {
    /// # Safety
    /// The view must be as its fields say.
    unsafe fn read(&self, spell: Spell) -> Value {
        // SAFETY: each arm reads `data` as the type that `kind` names. A lender's numbers stay
        // unchanged while R counts C's reference to it.
        unsafe {
            match (self.kind, NonNull::new(self.data.cast::<u8>().cast_mut())) {
                (LOGICALS, _) => Value::Logicals(self.elements().to_vec()),
                (INTEGERS, _) => Value::Integers(self.elements().to_vec()),
                (NUMBERS, Some(start)) if !self.lender.is_null() => {
                    let loan = Arc::new(Loan(self.lender.expose_provenance()));
                    let bytes = self.length * size_of::<f64>();
                    let buffer = Buffer::from_custom_allocation(start, bytes, loan);
                    Value::Numbers(ScalarBuffer::new(buffer, 0, self.length))
                }
                (NUMBERS, _) => self.elements::<f64>().to_vec().into(),
                (TEXTS, _) => texts(self.elements(), spell),
                (BYTES, _) => Value::Bytes(self.elements().to_vec()),
                (LIST, _) => {
                    let item = |(at, view): (usize, &Self)| {
                        let name =
                            (!self.names.is_null()).then(|| decoded(*self.names.add(at), spell));
                        (name.flatten().unwrap_or_default(), view.read(spell))
                    };
                    Value::List(self.elements::<Self>().iter().enumerate().map(item).collect())
                }
                (HANDLE, Some(_)) => {
                    Arc::increment_strong_count(self.data.cast::<Handle>());
                    Value::Handle(Arc::from_raw(self.data.cast()))
                }
                _ => Value::Null,
            }
        }
    }

    /// # Safety
    /// `data` must point to `length` of these.
    unsafe fn elements<T>(&self) -> &[T] {
        if self.length == 0 {
            return &[];
        }
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts(self.data.cast(), self.length) }
    }

    fn of(value: Value, memory: &mut Vec<Box<dyn Any>>) -> Self {
        match value {
            Value::Null => Self::kept(NULL, Vec::<u8>::new(), memory),
            Value::Logicals(truths) => Self::kept(LOGICALS, truths, memory),
            Value::Integers(wholes) => Self::kept(INTEGERS, wholes, memory),
            Value::Numbers(numbers) => Self::kept(NUMBERS, numbers, memory),
            Value::Bytes(bytes) => Self::kept(BYTES, bytes, memory),
            Value::Texts(codes, words) => {
                let words = c_strings(words, memory);
                let word =
                    |&code: &i32| if code == NA { ptr::null() } else { words[code as usize] };
                Self::kept(TEXTS, codes.iter().map(word).collect::<Vec<_>>(), memory)
            }
            Value::List(items) => {
                let (names, items): (Vec<String>, Vec<Value>) = items.into_iter().unzip();
                let views: Vec<Self> = items.into_iter().map(|x| Self::of(x, memory)).collect();
                let mut list = Self::kept(LIST, views, memory);
                if names.iter().any(|name| !name.is_empty()) {
                    list.names = Self::kept(TEXTS, c_strings(names, memory), memory).data.cast();
                }
                list
            }
            Value::Handle(handle) => Self {
                kind: HANDLE,
                data: Arc::into_raw(handle).cast(),
                ..Self::of(Value::Null, memory)
            },
        }
    }

    /// The elements must lie on the heap, so that they stay put when their owner moves.
    fn kept<T>(
        kind: c_int,
        elements: impl AsRef<[T]> + 'static,
        memory: &mut Vec<Box<dyn Any>>,
    ) -> Self {
        let (data, length) = (elements.as_ref().as_ptr().cast(), elements.as_ref().len());
        memory.push(Box::new(elements));
        Self { kind, length, data, names: ptr::null(), lender: ptr::null_mut() }
    }
}

/// R's strings cannot hold a zero byte.
fn c_strings(texts: Vec<String>, memory: &mut Vec<Box<dyn Any>>) -> Vec<*const c_char> {
    let terminated =
        |text: &String| CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default();
    let strings: Vec<CString> = texts.iter().map(terminated).collect();
    let pointers = strings.iter().map(|string| string.as_ptr()).collect();
    memory.push(Box::new(strings));
    pointers
}

/// R keeps one copy of each string, so equal texts are told by their address.
///
/// # Safety
/// They must be R's strings.
unsafe fn texts(strings: &[*const c_void], spell: Spell) -> Value {
    let mut words = Vec::new();
    let mut positions = foldhash::HashMap::default();
    let code = |&string: &*const c_void| {
        *positions.entry(string).or_insert_with(|| {
            // SAFETY: the caller's promise.
            let Some(word) = (unsafe { decoded(string, spell) }) else { return NA };
            words.push(word);
            words.len() as i32 - 1
        })
    };
    let codes = strings.iter().map(code).collect();
    Value::Texts(codes, words)
}

/// What `read.csv` leaves of a Latin-1 file has no mark of its encoding, and is not valid UTF-8.
///
/// # Safety
/// It must be one of R's strings.
unsafe fn decoded(string: *const c_void, spell: Spell) -> Option<String> {
    let mut is_latin1 = false;
    // SAFETY: the caller's promise; R ends every string with a zero.
    let bytes =
        unsafe { CStr::from_ptr(NonNull::new(spell(string, &mut is_latin1).cast_mut())?.as_ptr()) };
    Some(match bytes.to_str() {
        Ok(text) if !is_latin1 => text.to_owned(),
        _ => encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes.to_bytes()).0.into_owned(),
    })
}
