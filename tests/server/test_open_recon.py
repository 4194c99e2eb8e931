"""The label that describes the server to Open Recon. OPEN_RECON_SCHEMA may name a copy of Siemens' schema 1.1.0."""

import json
import os
import subprocess
import unittest

from harness import PROGRAM, ServerCase


def label():
    return json.loads(subprocess.check_output([PROGRAM, "reference", "open-recon"]))


class OpenRecon(ServerCase):
    @unittest.skipUnless(os.environ.get("OPEN_RECON_SCHEMA"), "OPEN_RECON_SCHEMA is not set")
    def test_the_label_is_valid(self):
        import jsonschema

        with open(os.environ["OPEN_RECON_SCHEMA"]) as file:
            jsonschema.validate(label(), json.load(file))

    def test_the_defaults_give_the_commands_image_and_every_choice_is_understood(self):
        parameters = label()["parameters"]
        defaults = {each["id"]: each["default"] for each in parameters}
        self.assertEqual(len(defaults), len(parameters))
        self.assertLessEqual(len(parameters), 14)
        scan, server = self.simulate(), self.serve()
        reply = server.ask(scan.stream("openrecon", **defaults))
        self.assertNotIn("WARNING", reply.text)
        self.assert_same(reply, self.command_line(scan))

        for parameter in parameters:
            self.assertRegex(parameter["id"], "^[A-Za-z0-9]+$")
            values = [each["id"] for each in parameter.get("values", [])]
            self.assertIn(parameter["default"], values or ("", False))
            for value in values:
                reply = server.ask(scan.stream("openrecon", **defaults | {parameter["id"]: value}))
                self.assertNotRegex(reply.text, "must be one of|mean nothing|not one that this server knows")
                # A pipeline may refuse this scan, but must then say why.
                self.assertTrue(reply.images or (parameter["id"] == "config" and "ERROR" in reply.text), reply.text)
