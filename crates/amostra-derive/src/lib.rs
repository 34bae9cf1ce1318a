//! `#[derive(Settings)]`, for use inside the crate `amostra`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, Data, DeriveInput, Expr, ExprLit, Field, Lit, LitStr, Meta};

/// Implements `Settings` and `Default`. Each field is a setting, and its doc comment is its help.
///
/// | `#[setting(…)]` | Meaning |
/// |---|---|
/// | `default = EXPR` | Its default, if not that of its type |
/// | `required` | It must be given |
/// | `name = "x"`, `alias = "y"` | Its name, if not the field's, and another spelling |
/// | `kind = Column` | What it holds, where its type does not say |
/// | `value = "A,B"` | How help shows its value |
/// | `repeated` | A list that is given one item at a time, since its items may hold commas |
/// | `needs = "a"`, `excludes = "a b"` | Settings that must, or must not, be given with it |
/// | `section = "Design"` | The heading in help of this setting and the next ones |
/// | `flatten` | A struct of more settings |
/// | `skip` | No setting |
#[proc_macro_derive(Settings, attributes(setting))]
pub fn derive_settings(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = syn::parse_macro_input!(input as DeriveInput);
    expand(&input).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// What a field's `#[setting(…)]` says.
#[derive(Default)]
struct Marks {
    default: Option<Expr>,
    name: Option<LitStr>,
    section: Option<LitStr>,
    flatten: bool,
    skip: bool,
    /// Fields of `Setting`, each as `name: value`.
    described: Vec<TokenStream>,
}

fn expand(input: &DeriveInput) -> syn::Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        return Err(syn::Error::new_spanned(input, "settings are a struct"));
    };
    let (mut defaults, mut shared, mut mutable) = (Vec::new(), Vec::new(), Vec::new());
    let mut section = String::new();
    for field in &data.fields {
        let ident = &field.ident;
        let marks = Marks::of(field)?;
        let default = marks.default.map_or(quote!(Default::default()), |expr| quote!(#expr));
        defaults.push(quote!(#ident: #default));
        if let Some(heading) = marks.section {
            section = heading.value();
        }
        if marks.flatten {
            shared.push(quote!(crate::settings::Settings::list(&self.#ident, fields);));
            mutable.push(quote!(crate::settings::Settings::list_mut(&mut self.#ident, fields);));
        } else if !marks.skip {
            let name = marks.name.map_or(ident.to_token_stream().to_string(), |name| name.value());
            let help = first_paragraph(&field.attrs);
            let described = marks.described;
            let setting = quote!(const {
                &crate::settings::Setting {
                    name: #name, help: #help, section: #section, #(#described,)*
                    ..crate::settings::Setting::PLAIN
                }
            });
            shared.push(quote!(fields.push((#setting, &self.#ident));));
            mutable.push(quote!(fields.push((#setting, &mut self.#ident));));
        }
    }
    let name = &input.ident;
    let about = first_paragraph(&input.attrs);
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #generics Default for #name #arguments #bounds {
            fn default() -> Self {
                Self { #(#defaults),* }
            }
        }

        #[automatically_derived]
        impl #generics crate::settings::Settings for #name #arguments #bounds {
            const ABOUT: &'static str = #about;

            fn list<'a>(&'a self, fields: &mut crate::settings::Fields<'a>) {
                #(#shared)*
            }

            fn list_mut<'a>(&'a mut self, fields: &mut crate::settings::FieldsMut<'a>) {
                #(#mutable)*
            }
        }
    })
}

impl Marks {
    fn of(field: &Field) -> syn::Result<Self> {
        let mut marks = Self::default();
        for attribute in field.attrs.iter().filter(|each| each.path().is_ident("setting")) {
            attribute.parse_nested_meta(|mark| {
                let key = mark.path.require_ident()?.clone();
                match key.to_string().as_str() {
                    "default" => marks.default = Some(mark.value()?.parse()?),
                    "name" => marks.name = Some(mark.value()?.parse()?),
                    "section" => marks.section = Some(mark.value()?.parse()?),
                    "flatten" => marks.flatten = true,
                    "skip" => marks.skip = true,
                    "required" | "repeated" => marks.described.push(quote!(#key: true)),
                    "kind" => {
                        let kind: syn::Ident = mark.value()?.parse()?;
                        marks.described.push(quote!(kind: Some(crate::settings::Kind::#kind)));
                    }
                    "alias" | "value" | "needs" | "excludes" => {
                        let text: LitStr = mark.value()?.parse()?;
                        marks.described.push(quote!(#key: #text));
                    }
                    _ => return Err(mark.error("not a mark of a setting")),
                }
                Ok(())
            })?;
        }
        Ok(marks)
    }
}

/// The start of a doc comment, on one line and without its last full stop.
fn first_paragraph(attributes: &[Attribute]) -> String {
    let line = |attribute: &Attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
            Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value().trim().to_owned()),
            _ => None,
        },
        _ => None,
    };
    let lines: Vec<String> =
        attributes.iter().filter_map(line).take_while(|line| !line.is_empty()).collect();
    lines.join(" ").trim_end_matches('.').to_owned()
}
