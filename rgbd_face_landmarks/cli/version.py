"""The release. A test keeps it equal to package.xml, which a pip install does not carry."""

VERSION = "0.2.0"
