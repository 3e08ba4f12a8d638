#include "base/xml/transform.hpp"

#include <fmt/core.h>
#include <libxml/uri.h>
#include <libxslt/documents.h>
#include <libxslt/security.h>
#include <libxslt/transform.h>
#include <libxslt/variables.h>
#include <libxslt/xslt.h>
#include <libxslt/xsltutils.h>

#include <cmath>
#include <filesystem>

#include "base/late_library.hpp"
#include "base/xml/silence.hpp"

namespace trawl::xml {
namespace {

constexpr unsigned long most_operations = 20'000'000;

using OwnedDocument = std::unique_ptr<xmlDoc, decltype(&xmlFreeDoc)>;

const LateLibrary& xslt() {
  static const LateLibrary library(TRAWL_XSLT_LIBRARY);
  return library;
}

const xmlChar* as_xml(const std::string& text) { return reinterpret_cast<const xmlChar*>(text.c_str()); }

/// What the transformation of this thread may read.
struct Readable {
  const StyleSheets& sheets;
  StyleSheets parameters;
  bool has_refused = false;
};
thread_local Readable* readable = nullptr;

/// Null if it is not there, or no XML.
xmlDoc* document_named(const std::string& name) {
  const StyleSheets& texts = readable->parameters.contains(name) ? readable->parameters : readable->sheets;
  if (!texts.contains(name)) {
    readable->has_refused = true;
    return nullptr;
  }
  try {
    const Document document(name, texts.at(name));
    xmlDoc* const copy = xmlCopyDoc(document.root().node()->doc, 1);
    xmlFree(const_cast<xmlChar*>(copy->URL));
    copy->URL = xmlURIEscapeStr(as_xml(name), as_xml("/:"));
    return copy;
  } catch (const InputError&) {
    return nullptr;
  }
}

xmlDoc* load_document(const xmlChar* address, xmlDict* /*names*/, int /*options*/, void* /*context*/,
                      xsltLoadType /*purpose*/) {
  if (readable == nullptr) return nullptr;
  const std::unique_ptr<char, xmlFreeFunc> path(
      xmlURIUnescapeString(reinterpret_cast<const char*>(address), 0, nullptr), xmlFree);
  return document_named(std::filesystem::path(path.get()).lexically_normal());
}

xsltSecurityPrefs* prepare_library() {
  TRAWL_LATE(xslt(), xsltInit)();
  TRAWL_LATE(xslt(), xsltSetLoaderFunc)(load_document);
  TRAWL_LATE(xslt(), xsltSetGenericErrorFunc)(nullptr, Silence::ignore);
  xsltSecurityPrefs* const rules = TRAWL_LATE(xslt(), xsltNewSecurityPrefs)();
  for (const xsltSecurityOption writing :
       {XSLT_SECPREF_WRITE_FILE, XSLT_SECPREF_CREATE_DIRECTORY, XSLT_SECPREF_WRITE_NETWORK})
    TRAWL_LATE(xslt(), xsltSetSecurityPrefs)(rules, writing, TRAWL_LATE(xslt(), xsltSecurityForbid));
  return rules;
}

/// An expression for the value. Elements come as documents of their own.
std::string parameter_text(const PathResult& value, StyleSheets& documents) {
  if (value.is_truth) return value.text + "()";
  if (value.is_number)
    return std::isfinite(value.number)
               ? value.text
               : fmt::format("{} div 0", std::isnan(value.number) ? 0 : std::copysign(1, value.number));
  const auto path_to = [&documents](const std::string& element, const char* path) {
    const std::string name = fmt::format("urn:parameter:{}", documents.size());
    documents[name] = element;
    return fmt::format("document('{}'){}", name, path);
  };
  if (!value.nodes) return fmt::format("string({})", path_to(wrapped({"", "text"}, escaped(value.text)), ""));
  std::string all = "/..";
  for (Node node : *value.nodes)
    all +=
        '|' + (is_element(node) ? path_to(canonical(Element(node)), "/*")
                                : path_to(wrapped({"", "text"}, escaped(Element(node).text())), "/*/text()"));
  return all;
}

std::optional<Transformed> applied(xsltStylesheet* sheet, Element source,
                                   const std::vector<std::pair<std::string, PathResult>>& parameters,
                                   xsltSecurityPrefs* rules) {
  const Document input("", canonical(source));
  std::vector<std::string> words;
  for (const auto& [name, value] : parameters)
    words.insert(words.end(), {name, parameter_text(value, readable->parameters)});
  std::vector<const char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(word.c_str());
  pointers.push_back(nullptr);

  const std::unique_ptr<xsltTransformContext, decltype(&xsltFreeTransformContext)> context(
      TRAWL_LATE(xslt(), xsltNewTransformContext)(sheet, input.root().node()->doc),
      TRAWL_LATE(xslt(), xsltFreeTransformContext));
  TRAWL_LATE(xslt(), xsltSetCtxtSecurityPrefs)(rules, context.get());
  context->opLimit = context->xpathCtxt->opLimit = most_operations;
  const OwnedDocument output(
      TRAWL_LATE(xslt(), xsltApplyStylesheetUser)(sheet, input.root().node()->doc, pointers.data(), nullptr,
                                                  nullptr, context.get()),
      xmlFreeDoc);
  if (context->opCount >= most_operations || context->xpathCtxt->opCount >= most_operations)
    throw Unfinished();
  if (!output || context->state != XSLT_STATE_OK) return {};
  xmlNode* const root = xmlDocGetRootElement(output.get());
  if (root != nullptr && (sheet->method == nullptr || xmlStrEqual(sheet->method, as_xml("xml")) != 0))
    return xmlNextElementSibling(root) == nullptr ? std::optional(Transformed{canonical(Element(root)), true})
                                                  : std::nullopt;
  xmlChar* text = nullptr;
  int size = 0;
  if (sheet->method != nullptr && xmlStrEqual(sheet->method, as_xml("html")) != 0)
    TRAWL_LATE(xslt(), xsltSaveResultToString)(&text, &size, output.get(), sheet);
  else
    text = xmlNodeGetContent(reinterpret_cast<xmlNode*>(output.get()));
  const std::unique_ptr<xmlChar, xmlFreeFunc> owned(text, xmlFree);
  return Transformed{text != nullptr ? reinterpret_cast<const char*>(text) : ""};
}

}  // namespace

Transformed transform(const StyleSheets& sheets, const std::string& name, Element source,
                      const std::vector<std::pair<std::string, PathResult>>& parameters) {
  static xsltSecurityPrefs* const rules = prepare_library();
  const Silence silence;
  Readable own{sheets};
  const std::unique_ptr<Readable, void (*)(Readable*)> lent(readable = &own,
                                                            [](Readable*) { readable = nullptr; });
  OwnedDocument text(document_named(name), xmlFreeDoc);
  if (!text) throw PathError(name + " is no XML");
  const std::string version = Element(xmlDocGetRootElement(text.get())).attribute("version").value_or("1.0");
  const std::unique_ptr<xsltStylesheet, decltype(&xsltFreeStylesheet)> sheet(
      TRAWL_LATE(xslt(), xsltParseStylesheetDoc)(text.get()), TRAWL_LATE(xslt(), xsltFreeStylesheet));
  // A style sheet owns its document.
  if (sheet) static_cast<void>(text.release());
  std::optional<Transformed> result;
  // libxslt only warns of an instruction that XSLT 1.0 lacks.
  if (sheet && sheet->errors == 0 && (sheet->warnings == 0 || version != "1.0"))
    result = applied(sheet.get(), source, parameters, rules);
  if (own.has_refused || (!result && number_value(version) >= 2)) throw Unfinished();
  if (!result)
    throw PathError(fmt::format("the style sheet {} {}", name, sheet ? "fails" : "cannot be compiled"));
  return std::move(*result);
}

}  // namespace trawl::xml
