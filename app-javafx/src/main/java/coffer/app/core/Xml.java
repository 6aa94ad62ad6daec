package coffer.app.core;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;
import org.xml.sax.SAXException;

/** Reads plain XML: no document type, and so no entity that could fetch anything. */
public final class Xml {
  private Xml() {}

  /** The elements of one name that lie directly under the root. */
  public static List<Element> children(InputStream in, String name) throws IOException {
    try {
      DocumentBuilderFactory factory = DocumentBuilderFactory.newDefaultInstance();
      factory.setFeature("http://apache.org/xml/features/disallow-doctype-decl", true);
      DocumentBuilder builder = factory.newDocumentBuilder();
      builder.setErrorHandler(new org.xml.sax.helpers.DefaultHandler()); // The default one prints.
      NodeList nodes = builder.parse(in).getDocumentElement().getChildNodes();
      return IntStream.range(0, nodes.getLength())
          .mapToObj(nodes::item)
          .filter(node -> node instanceof Element && node.getNodeName().equals(name))
          .map(Element.class::cast)
          .toList();
    } catch (ParserConfigurationException | SAXException e) {
      throw new IOException(e);
    }
  }
}
