//! What web frameworks express in types and attributes, which models cannot see.

use sluice_ir::{Argument, Callee, Item as ListItem, Name, Op, Operand, Span};

use super::Lowerer;
use super::attributes::{Item, attribute_name};
use super::characters::sole;
use super::grammar::{Kind, Node, Role};
use super::paths::{last_segment, segments};
use super::types::{Core, Type};
use crate::control::Lowering;

/// The models' annotation for a parameter that a route fills from the request.
const FROM_REQUEST: &str = "RouteParameter";
/// And for one that is no input, though its function is a handler.
const FROM_APPLICATION: &str = "SuppliedParameter";

/// The models' name for accepting a certificate unseen.
const TRUSTS_ANYONE: &str = "UncheckedCertificate";

const METHODS: [&str; 8] = ["get", "post", "put", "delete", "patch", "head", "options", "route"];

/// A generic wrapper of part of a request. The models say whose are, since `Json` may be a column.
pub fn is_extractor(name: &str) -> bool {
    const NAMES: [&str; 12] = [
        "Path",
        "Query",
        "Json",
        "Form",
        "OptionalPath",
        "OptionalQuery",
        "MultipartForm",
        "Header",
        "TypedHeader",
        "MsgPack",
        "QsQuery",
        "Parameters",
    ];
    NAMES.contains(&name)
}

/// A generic wrapper that hands a handler what the application or an extractor has.
pub fn is_shared_state(name: &str) -> bool {
    const NAMES: [&str; 9] = [
        "State",
        "Data",
        "Extension",
        "ReqData",
        "ThinData",
        "Valid",
        "Validated",
        "Strict",
        "Lenient",
    ];
    NAMES.contains(&name)
}

/// A struct that Askama or Sailfish renders.
pub fn is_template(item: &Item<'_>) -> bool {
    item.attribute("template").is_some()
}

/// An `impl` whose methods resolve GraphQL fields.
pub fn has_resolvers(item: &Item<'_>) -> bool {
    let names = ["Object", "ComplexObject", "Subscription", "graphql_object"];
    names.iter().any(|name| item.attribute(name).is_some())
}

/// What is known of how a framework may call a function.
pub enum Route {
    None,
    /// It may be registered elsewhere, and is then given the body for a parameter that is text.
    Possible,
    /// An attribute declares it, naming some parameters as in `/files/<name>?<page>`.
    Declared {
        segments: Vec<Name>,
        others: Vec<Name>,
    },
    /// It is a remote procedure or a GraphQL resolver, whose caller gives the arguments.
    Procedure,
}

impl Route {
    pub fn of(item: &Item<'_>, is_async: bool) -> Self {
        if item.attribute("server").is_some() {
            return Self::Procedure;
        }
        let mut routes =
            item.attributes.iter().filter(|&&it| METHODS.contains(&attribute_name(it)));
        if let Some(route) = routes.next() {
            let text = route.get(Role::Arguments).map_or("", Node::text);
            let (path, rest) = text.split_at(text.find(['?', ',']).unwrap_or(text.len()));
            let name = |rest: &str| Some(rest.split_once('>')?.0.trim_end_matches('.').into());
            let names = |text: &str| text.split('<').skip(1).filter_map(name).collect();
            return Self::Declared { segments: names(path), others: names(rest) };
        }
        let result = item.node.get(Role::ReturnType).map_or("", Node::text);
        if is_async || result.contains("Future") { Self::Possible } else { Self::None }
    }

    /// Whether there is nothing to say of a parameter that has no class.
    pub fn leaves_alone(&self, parameter: Node<'_>, declared: &Type) -> bool {
        match self {
            Self::None => true,
            Self::Possible => declared.core == Core::Text || parameter.kind() != Kind::Parameter,
            Self::Declared { .. } | Self::Procedure => false,
        }
    }
}

impl Lowerer<'_> {
    /// `#[post("/path")]`, as a decorator that is given the path.
    pub fn declare_route(&mut self, item: &Item<'_>, target: Operand) -> Option<()> {
        let route = *item.attributes.iter().find(|&&it| METHODS.contains(&attribute_name(it)))?;
        let path = route.get(Role::Arguments)?.text().split(['"', '?']).nth(1)?;
        let (span, name) = (route.span(), Name::from(attribute_name(route)));
        let receiver = self.library("RouteAttribute", span);
        let decorator =
            self.builder.call(Callee::Method { receiver, name }, &[Operand::text(path)], span);
        self.builder.emit(Op::Decorate { decorator, target }, span);
        Some(())
    }

    /// A parameter's value, with its type and whatever input a framework puts in it.
    pub fn supplied(
        &mut self,
        mut value: Operand,
        parameter: Node<'_>,
        declared: &Type,
        route: &Route,
    ) -> Operand {
        let span = parameter.span();
        if let (Some(wrapper), Core::Class(class)) = (&declared.wrapper, &declared.core)
            && let Some(state) = self.shared_state(wrapper, class, span)
        {
            return self.typed(state, declared, span);
        }
        let name = parameter.get(Role::Pattern).map(Node::name).unwrap_or_default();
        let class = if let Core::Class(path) = &declared.core { last_segment(path) } else { "" };
        let is_request = is_own_extractor(parameter)
            || declared.wrapper.is_none()
                && (declared.core == Core::Text || matches!(class, "HeaderMap" | "Uri" | "Body"));
        let is_segment =
            matches!(route, Route::Declared { segments, .. } if segments.contains(&name));
        let marker = match route {
            Route::None => None,
            Route::Procedure => (!class.ends_with("Context")).then_some(FROM_REQUEST),
            Route::Declared { others, .. } if is_segment || others.contains(&name) => {
                Some(FROM_REQUEST)
            }
            // Rocket's other parameters are guards, none of which is text.
            Route::Declared { .. } => {
                (is_request && declared.extractor().is_none()).then_some(FROM_REQUEST)
            }
            Route::Possible => {
                (!is_request && parameter.kind() == Kind::Parameter).then_some(FROM_APPLICATION)
            }
        };
        if !declared.holds_no_text() {
            let marker = marker.map(|marker| self.library(marker, span));
            let extractor = declared.extractor().map(|path| self.path_value(path, span));
            for annotation in marker.into_iter().chain(extractor) {
                value = self.builder.emit(Op::Annotated { value, annotation }, span);
            }
        }
        if is_segment && let Core::Class(path) = &declared.core {
            // Rocket has the type check the segment, which for `PathBuf` rules out traversal.
            let class = self.path_value(path, span);
            value = self.builder.call_method(class, "from_param", &[value], span);
            value = self.builder.emit(Op::Unwrap(value), span);
        }
        match &declared.core {
            Core::Tuple(parts) if declared.extractor().is_some() => {
                self.typed_parts(value, parts, span)
            }
            _ => self.typed(value, declared, span),
        }
    }

    /// A rustls verifier that does nothing but agree.
    pub fn check_verifier(&mut self, function: Node<'_>) {
        let body = function.get(Role::Body).filter(|_| function.own_name() == "verify_server_cert");
        if let Some(result) = body.and_then(sole).filter(|it| it.text().starts_with("Ok(")) {
            let callee = Callee::Value(self.library(TRUSTS_ANYONE, result.span()));
            self.builder.call(callee, &[], result.span());
        }
    }

    /// A tuple that is a header, or a response with its headers, is given to the model of the same thing.
    pub fn response_tuple(&mut self, tuple: Node<'_>, items: &[ListItem]) {
        let [.., _, ListItem::One(last)] = *items else { return };
        let is_page = |headers: Node<'_>| {
            headers.kind() == Kind::Array
                && headers.operands().any(|pair| {
                    pair.operands()
                        .any(|it| it.kind() == Kind::String && it.text().starts_with("\"text/html"))
                })
        };
        let name = match tuple.first() {
            Some(name) if items.len() == 2 && last_segment(&segments(name)) == "LOCATION" => {
                "axum::response::Redirect::to"
            }
            _ if tuple.operands().any(is_page) => "axum::response::Html",
            _ => return,
        };
        let span = tuple.operands().last().unwrap_or(tuple).span();
        let callee = Callee::Value(self.library(name, span));
        self.builder.call(callee, &[last], span);
    }

    /// A warp filter stands for the list of what it extracts.
    pub fn warp_filter(&mut self, path: &[Name], result: Operand, span: Span) -> Option<Operand> {
        let is_filter = |name: &Name| {
            !matches!(name.as_str(), "reply" | "reject" | "redirect" | "serve" | "http" | "hyper")
        };
        if !self.uses_warp
            || path.first().is_none_or(|it| *it != "warp")
            || !path.iter().all(is_filter)
        {
            return None;
        }
        let extracts = matches!(
            last_segment(path),
            "param"
                | "tail"
                | "peek"
                | "full"
                | "query"
                | "raw"
                | "json"
                | "form"
                | "bytes"
                | "aggregate"
                | "stream"
                | "header"
                | "optional"
                | "value"
                | "headers_cloned"
                | "cookie"
                | "ws"
                | "remote"
                | "method"
        );
        let items = extracts.then_some(ListItem::One(result)).into_iter().collect();
        Some(self.builder.emit(Op::List(items), span))
    }

    /// `path!("files" / String / u32)`.
    pub fn warp_path(&mut self, tokens: Node<'_>) -> Operand {
        let segment = |name: Node<'_>| {
            let (span, declared) = (name.span(), self.declared(name));
            let annotation = self.library(FROM_REQUEST, span);
            let value =
                self.builder.emit(Op::Annotated { value: Operand::Unknown, annotation }, span);
            ListItem::One(self.typed(value, &declared, span))
        };
        let items = tokens.all_of(Kind::Identifier).map(segment).collect();
        self.builder.emit(Op::List(items), tokens.span())
    }

    /// Joins two filters, or calls a handler with what one extracts.
    pub fn warp_method(
        &mut self,
        filter: Operand,
        name: &str,
        argument: Node<'_>,
        span: Span,
    ) -> Option<Operand> {
        let items: Box<[ListItem]> = match name {
            "and" => [ListItem::Spread(filter), ListItem::Spread(self.expression(argument))].into(),
            "map" | "and_then" | "then" => {
                let handler = Callee::Value(self.expression(argument));
                let reply = self.perhaps_inline(span, |this| {
                    this.builder.emit(Op::Call(handler, [Argument::Spread(filter)].into()), span)
                });
                [ListItem::One(reply)].into()
            }
            _ => return None,
        };
        Some(self.builder.emit(Op::List(items), span))
    }
}

/// Applications wrap the frameworks' extractors in generic ones of their own, such as `ValidatedJson<T>`.
fn is_own_extractor(parameter: Node<'_>) -> bool {
    let generic = parameter.get(Role::Type).filter(|it| it.kind() == Kind::GenericType);
    let name = generic.and_then(|it| it.get(Role::Type)).map_or("", Node::text);
    let name = name.rsplit(':').next().unwrap_or_default();
    ["Json", "Form", "Query", "Path"].iter().any(|part| name.contains(part))
}
