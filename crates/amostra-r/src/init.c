/* R's values to and from those of rust/boundary.rs. Every call into R is made here, and none
   that can fail is made under a frame of Rust's. */

#define R_NO_REMAP
#include <stdbool.h>
#include <string.h>

#include <R.h>
#include <Rinternals.h>
#include <R_ext/Altrep.h>
#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>

enum { NOTHING, LOGICALS, INTEGERS, NUMBERS, TEXTS, BYTES, LIST, HANDLE };

/* A shorter vector is copied sooner than it is lent. */
enum { LEAST_LENT = 1024 };

typedef struct {
  int kind;
  size_t length;
  const void *data;
  const void *names;
  void *lender;
} View;

/* A reply begins with its view. */
View *amostra_send(const View *request, const char *(*spell)(const void *, bool *));
void amostra_free_reply(View *reply);
void amostra_free_handle(const void *handle);
void *amostra_returned(void);

static SEXP handle_tag;
static R_altrep_class_t box_class;

/* Rust calls this on R's own thread, for each distinct string. It cannot fail. */
static const char *spell(const void *string, bool *is_latin1) {
  *is_latin1 = Rf_getCharCE((SEXP) string) == CE_LATIN1;
  return string == NA_STRING ? NULL : CHAR((SEXP) string);
}

static View view_of(SEXP value) {
  R_CheckStack();
  View view = {NOTHING, Rf_xlength(value), NULL, NULL, NULL};
  switch (TYPEOF(value)) {
  case NILSXP: break;
  case LGLSXP: view.kind = LOGICALS; view.data = LOGICAL_RO(value); break;
  case INTSXP: view.kind = INTEGERS; view.data = INTEGER_RO(value); break;
  case STRSXP: view.kind = TEXTS; view.data = STRING_PTR_RO(value); break;
  case RAWSXP: view.kind = BYTES; view.data = RAW(value); break;
  case REALSXP:
    view.kind = NUMBERS;
    view.data = REAL_RO(value);
    /* An ALTREP vector may move its numbers. */
    if (view.length >= LEAST_LENT && !ALTREP(value)) {
      R_PreserveObject(value);
      view.lender = value;
    }
    break;
  case VECSXP: {
    View *items = (View *) R_alloc(view.length, sizeof *items);
    for (size_t i = 0; i < view.length; i++) items[i] = view_of(VECTOR_ELT(value, i));
    SEXP names = PROTECT(Rf_getAttrib(value, R_NamesSymbol));
    view.kind = LIST;
    view.data = items;
    view.names = names == R_NilValue ? NULL : STRING_PTR_RO(names);
    UNPROTECT(1);
    break;
  }
  default:
    if (TYPEOF(value) != EXTPTRSXP || R_ExternalPtrTag(value) != handle_tag) {
      Rf_error("amostra cannot take a value of type %s", Rf_type2char(TYPEOF(value)));
    }
    view.kind = HANDLE;
    view.data = R_ExternalPtrAddr(value);
  }
  return view;
}

static void take_back_loans(void) {
  for (void *lender; (lender = amostra_returned());) R_ReleaseObject(lender);
}

static void free_handle(SEXP pointer) {
  void *handle = R_ExternalPtrAddr(pointer);
  R_ClearExternalPtr(pointer);
  if (handle) amostra_free_handle(handle);
  take_back_loans();
}

static SEXP texts_of(const char *const *strings, size_t length) {
  SEXP texts = PROTECT(Rf_allocVector(STRSXP, length));
  for (size_t i = 0; i < length; i++) {
    SET_STRING_ELT(texts, i, strings[i] ? Rf_mkCharCE(strings[i], CE_UTF8) : NA_STRING);
  }
  UNPROTECT(1);
  return texts;
}

static SEXP value_of(void *pointer) {
  static const SEXPTYPE types[] = {NILSXP, LGLSXP, INTSXP, REALSXP, STRSXP, RAWSXP, VECSXP};
  View *view = pointer;
  size_t length = view->length;
  if (view->kind == TEXTS) return texts_of(view->data, length);
  SEXP value = PROTECT(view->kind == HANDLE
                           ? R_MakeExternalPtr((void *) view->data, handle_tag, R_NilValue)
                           : Rf_allocVector(types[view->kind], length));
  if (view->kind == HANDLE) R_RegisterCFinalizer(value, free_handle);
  switch (length > 0 ? view->kind : NOTHING) {
  case LOGICALS: memcpy(LOGICAL(value), view->data, length * sizeof(int)); break;
  case INTEGERS: memcpy(INTEGER(value), view->data, length * sizeof(int)); break;
  case NUMBERS: memcpy(REAL(value), view->data, length * sizeof(double)); break;
  case BYTES: memcpy(RAW(value), view->data, length); break;
  case LIST:
    for (size_t i = 0; i < length; i++) SET_VECTOR_ELT(value, i, value_of((View *) view->data + i));
    if (view->names) Rf_setAttrib(value, R_NamesSymbol, texts_of(view->names, length));
  }
  UNPROTECT(1);
  return value;
}

static void free_reply(void *reply) {
  amostra_free_reply(reply);
  take_back_loans();
}

static SEXP send_request(SEXP request) {
  View view = view_of(request);
  View *reply = amostra_send(&view, spell);
  return R_ExecWithCleanup(value_of, reply, free_reply, reply);
}

static SEXP check_interrupt(void) {
  R_CheckUserInterrupt();
  return R_NilValue;
}

/* A box holds a list that cannot outlive the session. In its place, saveRDS writes what `save`
   makes of it; so nobody pays for the bytes of a model that is never saved. */
static SEXP box(SEXP content, SEXP save) { return R_new_altrep(box_class, content, save); }

static SEXP unbox(SEXP value) {
  if (R_altrep_inherits(value, box_class)) return R_altrep_data1(value);
  return TYPEOF(value) == VECSXP && XLENGTH(value) == 1 ? VECTOR_ELT(value, 0) : R_NilValue;
}

/* In a list of one, since readRDS gives what it restores the attributes of the box. */
static SEXP box_saved(SEXP value) {
  SEXP call = PROTECT(Rf_lang2(R_altrep_data2(value), R_altrep_data1(value)));
  SEXP saved = PROTECT(Rf_allocVector(VECSXP, 1));
  SET_VECTOR_ELT(saved, 0, Rf_eval(call, R_BaseEnv));
  UNPROTECT(2);
  return saved;
}

static SEXP box_restored(SEXP class, SEXP saved) { return saved; }

static R_xlen_t box_length(SEXP value) { return 0; }

static void *box_bytes(SEXP value, Rboolean writable) {
  static Rbyte none;
  return &none;
}

static const R_CallMethodDef routines[] = {
    {"send_request", (DL_FUNC) &send_request, 1},
    {"check_interrupt", (DL_FUNC) &check_interrupt, 0},
    {"box", (DL_FUNC) &box, 2},
    {"unbox", (DL_FUNC) &unbox, 1},
    {NULL, NULL, 0}};

attribute_visible void R_init_amostra(DllInfo *library) {
  R_registerRoutines(library, NULL, routines, NULL, NULL);
  R_useDynamicSymbols(library, FALSE);
  handle_tag = Rf_install("amostra");
  box_class = R_make_altraw_class("box", "amostra", library);
  R_set_altrep_Length_method(box_class, box_length);
  R_set_altvec_Dataptr_method(box_class, box_bytes);
  R_set_altrep_Serialized_state_method(box_class, box_saved);
  R_set_altrep_Unserialize_method(box_class, box_restored);
}
