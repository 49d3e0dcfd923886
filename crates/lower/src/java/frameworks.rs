//! Framework conventions that live in declarations or inside strings, where models cannot look.
//!
//! Each is rewritten as the plain library call that it stands for. Whether that call is
//! dangerous is still for the models to say.

use sluice_ir::{Callee, Constant, Name, Op, Operand, Span};

use super::Lowerer;
use super::annotations::{annotation_name, element, find_annotation};
use super::classes::Class;
use super::functions::Slot;
use super::grammar::{Kind, Role};
use super::literals;
use super::syntax::Node;
use super::types::Type;

const SPRING: &str = "org.springframework";

const VIEW_PREFIXES: [(&str, &str); 2] = [
    ("redirect", "org.springframework.web.servlet.view.RedirectView"),
    ("forward", "org.springframework.web.servlet.view.InternalResourceView"),
];

/// How the interfaces end through which Spring itself, and no client, calls a bean.
const CALLBACK_INTERFACES: [&str; 4] = ["Aware", "Listener", "Runner", "Configurer"];

impl<'t> Lowerer<'t> {
    /// The value of a field with Spring's `@Value("${key:default}")`.
    pub fn injected_setting(&mut self, field: Node<'t>) -> Option<Operand> {
        let annotation = find_annotation(field, &["Value"])?;
        let placeholder = literals::text(element(annotation, "value")?);
        let placeholder = placeholder.strip_prefix("${")?.strip_suffix('}')?;
        let arguments: Vec<Operand> = placeholder.splitn(2, ':').map(Operand::text).collect();
        Some(self.library_call(
            "java.util.Properties",
            "getProperty",
            &arguments,
            annotation.span(),
        ))
    }

    /// JAX-RS fills a field with `@QueryParam` or its kin as it does such a parameter.
    pub fn request_field(&mut self, field: Slot<'t>) -> Option<Operand> {
        let mut annotations = field.declaration.annotations();
        let found = annotations.find(|&found| annotation_name(found).ends_with("Param"))?;
        let annotation = self.annotation(found);
        let value =
            self.builder.emit(Op::Annotated { value: Operand::Unknown, annotation }, field.span);
        let is_number = field.declared.is_some_and(Type::excludes_text);
        Some(if is_number { self.builder.number(value, field.span) } else { value })
    }

    /// The annotation that a framework takes a method to have.
    pub fn implied_annotation(&mut self, class: Node<'t>, method: Node<'t>) -> Option<Operand> {
        self.markup_result(class, method)
            .or_else(|| self.inherited_mapping(class, method))
            .or_else(|| self.remote_procedure(class, method))
    }

    /// Struts gives a request's parameters to an action's setters. Only a base class, perhaps in
    /// another file, says whether this is such an action, so the value is asked of it.
    pub fn bound_property(&mut self, class: &Class<'t>, method: Node<'t>) {
        if !class.name.ends_with("Action") || !method.own_name().starts_with("set") {
            return;
        }
        for slot in
            Slot::parameters(method).filter(|slot| slot.declared.is_some_and(Type::is_string))
        {
            let Some(variable) = self.builder.lookup(slot.name) else { continue };
            let (receiver, name) = (self.this(slot.span), Name::from("#bound"));
            let bound = self.builder.call(Callee::Implicit { receiver, name }, &[], slot.span);
            let given = self.builder.read(variable, slot.span);
            let value = self.builder.emit(Op::Either(given, bound), slot.span);
            self.builder.write(variable, value, slot.span);
        }
    }

    /// A controller's mappings may be on an interface, which is often generated and so absent.
    fn inherited_mapping(&mut self, class: Node<'t>, method: Node<'t>) -> Option<Operand> {
        find_annotation(class, &["RestController", "Controller"])?;
        let is_callback = |interface: Node<'t>| {
            CALLBACK_INTERFACES.iter().any(|end| Type::new(interface).base_name().ends_with(end))
        };
        let mut interfaces = class.find(Kind::Interfaces)?.first()?.children();
        let is_mapped = find_annotation(method, &["Override"]).is_some()
            && method.has_modifier("public")
            && method.own_name() != "equals"
            && !interfaces.any(is_callback);
        let name = "org.springframework.web.bind.annotation.RequestMapping";
        is_mapped.then(|| self.library_class(name, method.span()))
    }

    /// Spring sends a handler's result as a page when it is a string, is the response's body,
    /// and has no other media type. Such a handler gets the annotation `ResponseBody.Markup`.
    fn markup_result(&mut self, class: Node<'t>, method: Node<'t>) -> Option<Operand> {
        let mapping = |declaration: Node<'t>| {
            declaration.annotations().find(|&found| annotation_name(found).ends_with("Mapping"))
        };
        let produces = element(mapping(method)?, "produces")
            .or_else(|| element(mapping(class)?, "produces"))
            .map(|media_type| media_type.text().to_ascii_lowercase());
        let declared = Type::of(method)?;
        let is_entity = matches!(declared.base_name(), "ResponseEntity" | "HttpEntity");
        let is_wrapped = is_entity || matches!(declared.base_name(), "Mono" | "CompletableFuture");
        let content = if is_wrapped { declared.content()? } else { declared };
        let is_body = |node| find_annotation(node, &["ResponseBody", "RestController"]).is_some();
        let is_markup = content.is_string()
            && (is_entity || is_body(method) || is_body(class))
            && produces.is_none_or(|media_type| media_type.contains("html"));
        let name = "org.springframework.web.bind.annotation.ResponseBody.Markup";
        is_markup.then(|| self.library_class(name, method.span()))
    }

    /// Spring takes the view name `"redirect:" + target` for `new RedirectView(target)`, and
    /// `"forward:" + target` for an `InternalResourceView`.
    pub fn redirect_view(&mut self, parts: &[Operand], span: Span) {
        if let [Operand::Constant(Constant::Text(first)), rest @ ..] = parts
            && let Some((scheme, start)) = first.as_str().split_once(':')
            && let Some((_, class)) = VIEW_PREFIXES.iter().find(|(known, _)| *known == scheme)
            && self.imports.any_from(SPRING)
        {
            let start = (!start.is_empty()).then(|| Operand::text(start));
            let target = Op::Concat(start.into_iter().chain(rest.iter().copied()).collect());
            let target = self.builder.emit(target, span);
            let view = self.library_class(class, span);
            self.builder.call(Callee::New(view), &[target], span);
        }
    }

    /// The condition of a call such as Guava's `checkArgument`, which throws unless it holds.
    pub fn precondition(&self, call: Node<'t>) -> Option<Node<'t>> {
        let is_check = match call.get(Role::Name).filter(|_| call.kind() == Kind::Call)?.text() {
            "checkArgument" | "checkState" => self.imports.any_from("com.google.common.base"),
            "isTrue" | "state" | "validState" => {
                matches!(call.get(Role::Object)?.text(), "Assert" | "Validate")
            }
            _ => false,
        };
        call.items(Role::Arguments).next().filter(|_| is_check)
    }

    /// A trust manager that checks nothing, or a host name verifier that is always true, is
    /// written as a call of `AcceptsAnyPeer`.
    pub fn peer_check(&mut self, method: Node<'t>) {
        let Some(body) = method.get(Role::Body) else { return };
        let accepts_any = match method.own_name().as_str() {
            "checkServerTrusted" => body.first().is_none(),
            "verify" => {
                let mut types = Slot::parameters(method).filter_map(|slot| slot.declared);
                is_always_true(body) && types.any(|declared| declared.base_name() == "SSLSession")
            }
            _ => false,
        };
        if let Some(name) = method.get(Role::Name).filter(|_| accepts_any) {
            self.accept_any_peer(name.span());
        }
    }

    /// The same for a lambda that is given to a call as its host name verifier.
    pub fn peer_check_argument(&mut self, callee: Name, argument: Node<'t>) {
        if argument.kind() == Kind::Lambda
            && (callee == "hostnameVerifier" || callee.ends_with("HostnameVerifier"))
            && argument.get(Role::Body).is_some_and(is_always_true)
        {
            self.accept_any_peer(argument.span());
        }
    }

    fn accept_any_peer(&mut self, span: Span) {
        let class = self.library_class("javax.net.ssl.AcceptsAnyPeer", span);
        self.builder.call(Callee::New(class), &[], span);
    }

    pub fn library_call(
        &mut self,
        class: &str,
        method: &str,
        values: &[Operand],
        span: Span,
    ) -> Operand {
        let receiver = self.library_class(class, span);
        self.builder.call(Callee::Method { receiver, name: Name::from(method) }, values, span)
    }
}

/// A body that is `true` or `{ return true; }`.
fn is_always_true(body: Node<'_>) -> bool {
    let returned = body.first().filter(|first| first.kind() == Kind::Return).and_then(Node::first);
    returned.unwrap_or(body).kind() == Kind::True
}
