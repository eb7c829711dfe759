# Every kind of problem, the most urgent first. The API, events, alerts, the commands and the console read this table,
# and `go test ./docs ./server/api -update` writes the runbook and the OpenAPI file from it.
#
#   title     what it means, in a few words
#   critical  a promise may have been broken, so an alert of it waits a minute at most
#   event     it tells of something that happened once, so resolving closes it. Resolving any other only snoozes it
#   steps     the console's buttons, the likeliest first: actions of admin.KitActions, or pages of server/console/steps.go
#   meaning   the runbook's first paragraph
#   next      what to do, shown with every problem and in the runbook. {KIT}, {CUSTOMER} or {ID} stands for its subject
#   notes     what the runbook adds to that
#
# In the last three, <a|b> reads a where a command can be run, and b on a page, which never shows a command.

- kind: duplicate_kit
  title: A second kit may have shipped
  event: true
  critical: true
  meaning: >-
    After a kit was ordered, Tasso listed another order for the same subscriber and configuration that belongs to no
    kit. The usual cause is a resend whose first send arrived after all.
  next: >-
    Cancel one of the two orders in Tasso's portal at once, then resolve this problem.
  notes: >-
    Open both there first, to see that they are the same kit. The one to cancel is the one that onekit does not follow;
    that works only until it ships.

- kind: vendor_down
  title: A vendor is failing
  steps: [see-service]
  meaning: >-
    Five calls in a row to Tasso, Recharge or Shopify failed. This one problem stands for every kit and swap that waits
    on that vendor. Nothing is lost, and the first good call closes it.
  next: >-
    Check the vendor's status and our credentials< with `onekit doctor`|>. Waiting work goes on by itself afterwards.
  notes: >-
    A 401 or 403 means that the credentials or their scopes have changed: correct the settings and restart. Otherwise
    look at the vendor's status page.

- kind: paused
  title: Kits are waiting while paused
  steps: [resume]
  meaning: >-
    onekit is paused, by a person or because it started on a backup, and a paid kit has waited for an hour.
  next: >-
    <Run `onekit resume`|Resume> when it is safe to ship.
  notes: >-
    First make sure that no other copy of onekit, and no previous system, is shipping.

- kind: bad_signatures
  title: Webhooks are being refused
  meaning: >-
    Ten posts in a row to one webhook address had no valid signature. Either a secret was changed at the sender, or a
    stranger is posting. The next good delivery closes it.
  next: >-
    Compare the signing secret in the settings with the sender's, and restart. The sweeps fetch what was missed.
  notes: >-
    The secrets are `SHOPIFY_WEBHOOK_SECRET`, `RECHARGE_CLIENT_SECRET` and `JOY_API_SECRET`. A proxy that rewrites
    bodies has the same effect. Act soon, because senders delete a webhook that keeps failing.

- kind: unconfirmed
  title: Tasso may or may not have the kit
  steps: [link, resend, cancel]
  meaning: >-
    Tasso's answer to a kit order was lost, and `TASSO_SETTLE` later its listing has shown no order that can only be
    this kit. onekit never sends it again by itself, and links it as soon as the order shows. The subscriber's later
    kits wait behind this one.
  next: >-
    Look for the order in Tasso's portal. If it is there, <run `onekit kits link {KIT} TASSO_ORDER`|link it>; if not,
    <`onekit kits resend {KIT}`|send the kit again>, or <`onekit kits cancel {KIT} --note WHY`|cancel it> if it is no
    longer owed.
  notes: >-
    The patient there is `shopify-CUSTOMER_ID`. Send it again only if you are sure. After an outage, <`onekit kits
    resend --unlisted` sends|"Resend the unlisted" sends> all that Tasso still does not list.

- kind: possible_duplicate
  title: The kit may have been sent already
  steps: [link, resend]
  meaning: >-
    Before sending, onekit found a Tasso order for this subscriber, of any configuration, that belongs to no kit and is
    not older than the payment. This is expected after a restore, and when the previous system's kits were not imported.
  next: >-
    If <a candidate|one of Tasso's orders> is this kit, <run `onekit kits link {KIT} TASSO_ORDER`|link it>; if none is,
    <`onekit kits resend {KIT}`|send the kit>.
  notes: >-
    <`onekit kits show KIT`|The kit's page> lists the candidates. Sending it dismisses them for this kit only. To link
    many, <use `onekit kits import`|import them>.

- kind: cannot_check
  title: The kit can't be checked against Tasso
  steps: [resend, link]
  meaning: >-
    The kit was paid for before onekit last started, so an old copy of the file might not know that it was sent. Tasso
    refuses the listing that would show that.
  next: >-
    Look for the order in Tasso's portal. If it is there, <run `onekit kits link {KIT} TASSO_ORDER`|link it>; if not,
    <`onekit kits resend {KIT}`|send the kit>.
  notes: >-
    The kit goes by itself once Tasso lists its orders again.

- kind: link_undone
  title: A link to a Tasso order was undone
  steps: [link, resend, cancel]
  meaning: >-
    A person linked the kit to a Tasso order that turned out not to exist, or to be another person's or another test's.
    Or someone unlinked it.
  next: >-
    Find the right id in Tasso's portal< and run `onekit kits link {KIT} TASSO_ORDER`|, and link the kit to it>. If
    there is none, <run `onekit kits resend {KIT}`|send the kit>, or <`onekit kits cancel {KIT} --note WHY`|cancel it>
    if it is no longer owed.
  notes: >-
    If the order is right and its patient was made by hand, first give the subscriber that Tasso patient id.

- kind: cancelled_after_send
  title: Cancelled after the kit was sent
  event: true
  meaning: >-
    The order was cancelled or refunded after its kit went to Tasso. onekit can't cancel a Tasso order.
  next: >-
    Cancel the order in Tasso's portal if it has not shipped, then resolve this problem.
  notes: >-
    That works while it is `accepted` or `pendingFulfillment`, and the next poll then closes the problem by itself.

- kind: unknown_product
  title: A product is not in the catalog
  steps: [see-catalog]
  meaning: >-
    Orders have paid for products that are neither in the catalog nor marked as no kit. This one problem lists them all.
  next: >-
    Add each kit to the catalog, which ships its waiting orders. Mark the others as no kit< with `onekit catalog ignore
    SKU`|>.
  notes: >-
    <`onekit catalog list` shows them all. |>The service reads the catalog again when it changes. An order that was paid
    over 7 days ago is then held as `found_late`.

- kind: bad_catalog
  title: The catalog can't be used
  steps: [see-catalog]
  meaning: >-
    The catalog's file is missing or has a fault, or it drops a panel that rotations use. The last good catalog stays in
    force.
  next: >-
    Correct the file. The problem says what is wrong, and closes within seconds of the fix.

- kind: tasso_refused
  title: Tasso refused the kit
  steps: [address, edit-subscriber, retry]
  meaning: >-
    Tasso rejected the patient or the order, and the problem quotes its words. Nothing was ordered.
  next: >-
    Correct what Tasso objects to< with `onekit kits address {KIT}` or `onekit subscribers set`|, in the address or the
    subscriber>, or <run `onekit kits retry {KIT}`|retry>.
  notes: >-
    Correct the address if Tasso can't verify it, and the subscriber for a missing birth date or the like. Both release
    the kit. For an unknown configuration, correct the catalog and <run
    `onekit kits retry --reason tasso_refused`|retry all of these>.

- kind: bad_address
  title: The address can't be shipped to
  steps: [address, cancel]
  meaning: >-
    The shipping address is incomplete, or is outside the US and its territories.
  next: >-
    Ask the customer for a US address< and run `onekit kits address {KIT}`|>, or <`onekit kits cancel {KIT} --note
    WHY`|cancel the kit>.
  notes: >-
    Give the whole new address. Correct it in Recharge too, or the next renewal is held again. If you cancel the kit,
    refund the order.

- kind: no_subscriber
  title: The buyer is not a subscriber
  steps: [add-subscriber, assign]
  meaning: >-
    The buyer has not been added as a subscriber within `ONEKIT_MATCH_WAIT` of the order, or the order names no
    customer.
  next: >-
    <`onekit kits show {KIT}` gives their customer id. Add them with `onekit subscribers set`, which|Adding the buyer>
    releases the kit<, or run `onekit kits assign {KIT} PERSON`|. If it is for someone else, assign it to them>.
  notes: >-
    For a guest's order, add the person and then assign the kit. If many appear, the shop's app has stopped calling
    `PUT /api/subscribers`.

- kind: no_charge
  title: No charge, and the order lacks details
  steps: [address, cancel]
  meaning: >-
    Recharge has no charge for the order, and the order itself lacks its lines or a full address. Shopify leaves the
    address out for an app without access to personal data, and a swept order never has one.
  next: >-
    The kit goes on when the charge comes. If none will, <run `onekit kits address {KIT}`|give it an address> or
    <`onekit kits cancel {KIT} --note WHY`|cancel it>.
  notes: >-
    A fuller order releases it too. The address is in Shopify's admin. If the order named no recipient, the kit is then
    held as `likely_gift`, until you say whose it is.

- kind: likely_gift
  title: The kit may be for someone else
  steps: [assign, add-person, same-person]
  meaning: >-
    The name on the parcel is not that of the kit's person: the first given name and the family name must both match.
    Sent as it is, the sample could be filed under the wrong person.
  next: >-
    <Run `onekit kits assign {KIT} PERSON` for|Assign it to> whoever will give the sample, adding them first if they are
    new< (`onekit subscribers add-person`)|>. If it is the same person, <run `onekit kits retry {KIT}`|say so>.
  notes: >-
    Saying that it is the same person remembers the name, so a nickname is asked about once. Assigning a subscription's kit ties the
    subscription to that person. Correcting the address answers nothing here.

- kind: second_subscription
  title: Whose is this second subscription?
  steps: [assign, add-person, cancel]
  meaning: >-
    A subscription paid for this panel, and its person already has another active one. It is often a partner's.
  next: >-
    <Run `onekit kits assign {KIT} PERSON` for|Assign it to> whoever will give the sample. If the second subscription is
    a mistake, end it in Recharge, and refund the order or <`onekit kits cancel {KIT} --note WHY`|cancel the kit>.
  notes: >-
    The answer stands for the subscription's renewals. One person has one rotation, so if both subscriptions are theirs,
    only the first rotates.

- kind: details_missing
  title: The person's details are missing
  steps: [edit-subscriber, assign]
  meaning: >-
    The kit's person has no birth date or no name on record, or no sex where the test needs one.
  next: >-
    Ask the customer, and <run `onekit subscribers set` with the id from `onekit kits show {KIT}`|edit the subscriber>.
    The kit then goes by itself. If it is someone else's, <`onekit kits assign {KIT} PERSON`|assign it>.

- kind: wrong_sex
  title: The product is for the other sex
  steps: [switch, assign, edit-subscriber, ship-anyway]
  meaning: >-
    The catalog says that the product is for one sex, and the kit's person is on record as the other.
  next: >-
    If the kit is theirs, <`onekit kits switch {KIT}` sends|send> the same panel for their sex. If it is someone else's,
    <`onekit kits assign {KIT} PERSON`|assign it>. If the test is right as it is, <`onekit kits retry {KIT}`|ship it anyway>.

- kind: under_age
  title: The person is too young
  steps: [edit-subscriber, assign, ship-anyway, cancel]
  meaning: >-
    By their birth date, the kit's person is younger than `ONEKIT_MIN_AGE`.
  next: >-
    If the date is wrong, <correct it with `onekit subscribers set`|edit the subscriber>. If the kit is someone else's,
    <`onekit kits assign {KIT} PERSON`|assign it>. Otherwise refund the order or <`onekit kits cancel {KIT} --note
    WHY`|cancel the kit>, or <`onekit kits retry {KIT}`|ship it anyway> if your rules allow it.

- kind: blocked_state
  title: The state is blocked
  steps: [address, cancel, ship-anyway]
  meaning: >-
    The kit would go to a state in `ONEKIT_BLOCKED_STATES`.
  next: >-
    If the customer has an address elsewhere, <run `onekit kits address {KIT}`|correct the address>. Otherwise refund
    the order or <`onekit kits cancel {KIT} --note WHY`|cancel the kit>, or <`onekit kits retry {KIT}`|ship it anyway> if
    the state allows this test.

- kind: on_hold
  title: The kit is on hold
  steps: [ship-anyway, cancel]
  meaning: >-
    An operator stopped the kit, or its order has a tag in `ONEKIT_HOLD_TAGS`, or Shopify holds its fulfilment or rates
    its risk of fraud as high.
  next: >-
    To send it, <run `onekit kits retry {KIT}`|ship it anyway>. A tag or a hold in Shopify can be lifted there instead,
    and the kit then goes by itself. If it is not owed, <`onekit kits cancel {KIT} --note WHY`|cancel it>.

- kind: identity_changed
  title: Tasso's patient may be someone else
  steps: [assign, edit-subscriber, ship-anyway]
  meaning: >-
    Both the name and the birth date on record differ from those of the person's Tasso patient. Bringing the patient up
    to date could put one person's earlier results under another's name.
  next: >-
    If this is another person, put the subscriber's details back and <run `onekit kits assign {KIT} PERSON`|assign the
    kit to them>. If both were corrections, <`onekit kits retry {KIT}`|ship it anyway>.

- kind: catalog_conflict
  title: SKU and variant disagree
  steps: [see-catalog]
  meaning: >-
    The line's SKU and its variant map to different Tasso configurations. Either the catalog is wrong, or the
    subscription has `sku_override` on and kept its old SKU.
  next: >-
    Correct the catalog, which releases the kit.
  notes: >-
    If the charge itself is wrong, turn `sku_override` off in Recharge, place the right order in Tasso's portal, and
    <run `onekit kits link KIT TASSO_ORDER`|link the kit to it>.

- kind: extra_kits
  title: More than one of the same test
  steps: [extra, assign, cancel]
  meaning: >-
    The order paid for a further unit of a test. onekit sends only the first by itself, since the others may be for
    other people.
  next: >-
    If it is for the same person, <run `onekit kits extra {KIT}`|send it to them>. If not, <`onekit kits assign {KIT}
    PERSON`|assign it>. If it is not wanted, refund it, or <`onekit kits cancel {KIT} --note WHY`|cancel it>.
  notes: >-
    Different tests in one order ship by themselves.

- kind: exchange
  title: A kit was added in exchange for a sent one
  steps: [ship-anyway, cancel]
  meaning: >-
    A sent kit of the order was refunded or removed, and this one was added. The merchant may have wanted another kit
    sent, or only the record corrected.
  next: >-
    If the customer is to get this kit too, <run `onekit kits retry {KIT}`|ship it>; if not, <`onekit kits cancel {KIT}
    --note WHY`|cancel it>.
  notes: >-
    Cancelling the sent kit in Tasso's portal releases this one.

- kind: refund_unclear
  title: A refund may be for this kit
  steps: [ship-anyway, cancel]
  meaning: >-
    The order has refunds that name no line, and they come to at least this kit's price.
  next: >-
    See the refund in Shopify. If it was for this kit, <run `onekit kits cancel {KIT} --note WHY`|cancel it>; if not,
    <`onekit kits retry {KIT}`|ship it>.

- kind: found_late
  title: A paid kit was found late
  steps: [ship-anyway, link, cancel]
  meaning: >-
    A change of catalog or settings revealed this unit over 7 days after its payment, or an upgrade revealed it. The
    customer may have been served or refunded some other way.
  next: >-
    If they are still owed it, <run `onekit kits retry {KIT}`|ship it>. If it was ordered in Tasso's portal, <`onekit
    kits link {KIT} TASSO_ORDER`|link it>. Otherwise <`onekit kits cancel {KIT} --note WHY`|cancel it>.
  notes: >-
    The order's page in Shopify, and the patient's in Tasso's portal, show which it is.

- kind: partly_paid
  title: A kit waits for the order's balance
  meaning: >-
    For 3 days an order has been partly paid, with a kit that onekit has never seen paid in full. Shopify does not say
    which lines the balance is for, so the customer may have paid for this one.
  next: >-
    In Shopify, collect the balance or remove what is not paid for. The kits that are left then ship. If the order is
    paid already, add a note to it, so that Shopify sends it again.
  notes: >-
    Usually an edit added a line, and the customer has not paid its invoice.

- kind: too_many_kits
  title: An order has too many kits
  meaning: >-
    One order paid for over 200 kits. onekit accounts for the first 200.
  next: >-
    Refund the rest, or remove them from the order, and sell them in further orders.

- kind: order_failing
  title: onekit fails on an order
  meaning: >-
    An error stops onekit from working out what an order is owed. It tries again every 5 minutes, and other orders go
    on.
  next: >-
    Read the service's log<, and run `onekit audit`| and the audit>.

- kind: not_ordered
  title: Not ordered after an hour
  steps: [retry]
  meaning: >-
    A kit has waited for an hour, and no vendor is down. The cause says what for.
  next: >-
    <Run `onekit explain {KIT}` to see|The kit's timeline says> what it waits for<, and `onekit kits retry {KIT}` to
    try now|>.
  notes: >-
    If it is behind an earlier kit, settle that one, or wait for its order to leave `accepted`. One that awaits Tasso's
    listing after a start goes by itself after `TASSO_SETTLE`. The problem closes when the kit is ordered.

- kind: kit_trouble
  title: Tasso reports trouble
  steps: [replace, write-off]
  meaning: >-
    Tasso reports the order as delayed, failed, rejected, returned, cancelled or with a problem, or in a status that
    onekit does not know.
  next: >-
    Look at the order in Tasso's portal. If it failed or is lost, <run `onekit kits replace {KIT}`|replace the kit>. If
    no new kit is owed, <`onekit kits cancel {KIT} --note WHY` writes it off|write it off>.
  notes: >-
    The problem also closes when the order moves on, is replaced in the portal, or is refunded.

- kind: not_shipped
  title: Not shipped after 5 days
  steps: [replace, write-off]
  meaning: >-
    Tasso accepted the order 5 days ago and has not shipped it.
  next: >-
    Ask Tasso about the order. If it will never ship, <run `onekit kits replace {KIT}`|replace the kit>. If no new kit
    is owed, <`onekit kits cancel {KIT} --note WHY` writes it off|write it off>.
  notes: >-
    Have Tasso cancel it first. The problem closes when the kit ships.

- kind: stuck_in_transit
  title: In transit for 10 days
  steps: [replace, write-off]
  meaning: >-
    The kit has been on its way, to the subscriber or to the lab, for 10 days.
  next: >-
    Check the tracking. If the kit is lost, <run `onekit kits replace {KIT}`|replace it>. If no new kit is owed,
    <`onekit kits cancel {KIT} --note WHY` writes it off|write it off>.
  notes: >-
    A replacement takes a new address if need be.

- kind: tasso_order_missing
  title: Tasso does not know the order
  steps: [link, replace, write-off]
  meaning: >-
    Tasso does not know the order id on this kit. It was probably mistyped in an import.
  next: >-
    Find the right id in Tasso's portal< and run `onekit kits link {KIT} TASSO_ORDER`|, and link the kit to it>. If
    there is none, <run `onekit kits replace {KIT}`|replace the kit>. If no new kit is owed, <`onekit kits cancel {KIT}
    --note WHY` writes it off|write it off>.

- kind: paid_at_cutover
  title: Ordered before the cut-over, paid after
  steps: [ship-anyway, link, cancel]
  meaning: >-
    The order was imported, or placed before `ONEKIT_START_AT`, so onekit left it to the previous system. But Shopify
    reported a payment for it after that, so the previous system may never have heard of this kit.
  next: >-
    If the previous system did not ship it, <run `onekit kits retry {KIT}`|ship it now>; if it did, <`onekit kits link
    {KIT} TASSO_ORDER`|link its Tasso order>. If it is not owed, <`onekit kits cancel {KIT} --note WHY`|cancel it>.
  notes: >-
    Look for its kit in Tasso's portal to find out.

- kind: rotation_variant_desync
  title: Recharge holds the wrong panel
  steps: [see-rotation]
  meaning: >-
    Three tries to swap a subscription to its next panel have failed. If it renews now, it ships the wrong panel.
    onekit keeps trying, and the first good swap closes the problem.
  next: >-
    onekit keeps trying. If Recharge keeps refusing, change the subscription there before it renews.
  notes: >-
    Recharge refuses to swap a prepaid subscription, and keeps the old SKU when `sku_override` is on. If the catalog
    has no variant for the subscriber's sex, <run `onekit subscribers set CUSTOMER --sex`|edit the subscriber>.

- kind: wrong_panel
  title: Charged for another panel
  event: true
  meaning: >-
    A renewal was billed for another panel than the one due, usually because a swap came too late. The subscriber gets
    the kit that they paid for. The panel that was due stays next, and the subscription is swapped to it.
  next: >-
    The panel that was due is still next. Tell the subscriber if need be, then resolve this problem.
  notes: >-
    It closes by itself if an earlier charge turns up and explains it.

- kind: panel_owed
  title: A cancelled kit's panel is still owed
  event: true
  steps: [set-next-panel]
  meaning: >-
    A kit was cancelled before it was sent, but its charge had already moved the rotation on.
  next: >-
    Move the subscriber back <with `onekit subscribers set-next`|to that panel>, or resolve this problem to skip the
    panel.
  notes: >-
    <The command takes `CUSTOMER PANEL`. |>Once they are moved back, they get the panel next time.

- kind: not_rotated
  title: A charge of a second subscription moved no rotation
  event: true
  steps: [edit-subscriber]
  meaning: >-
    One subscriber was charged for a second panel subscription. Its kits ship, but only one subscription rotates.
  next: >-
    Cancel one in Recharge. To follow the new one, <run `onekit subscribers set {CUSTOMER} --subscription ID`|edit the
    subscriber>; to keep the old one, resolve this problem.
  notes: >-
    If you cancel the one that onekit follows, it moves to the other by itself.

- kind: no_panel_line
  title: The subscription holds no panel
  event: true
  meaning: >-
    The subscription that a rotation follows was charged for something that is not a panel, so the rotation stayed.
  next: >-
    Put the subscription back on a panel in Recharge, or add its variant to the catalog, then resolve this problem.
  notes: >-
    If the product is a panel, add its variant, and <run `onekit subscribers set-next`|set the next panel> to put the
    subscriber on the right one.

- kind: unknown_variant
  title: A variant outside the catalog
  steps: [set-next-panel]
  meaning: >-
    A subscription holds a variant that is no panel in the catalog. Someone may have chosen it on purpose, so onekit
    leaves it alone.
  next: >-
    Add the variant to the catalog, or <run `onekit subscribers set-next {CUSTOMER} PANEL`|set the next
    panel> to put the subscription back on a panel.

- kind: ambiguous_email
  title: Several subscribers share an email
  event: true
  meaning: >-
    A charge names no known customer, and several subscribers share its email. No rotation moved.
  next: >-
    <Correct|Search for the email, correct> the wrong subscriber's< email with `onekit subscribers set`|>, give the
    right one their <--|>subscription, <move them with `onekit subscribers set-next`|set their next panel>, then
    resolve this problem.
  notes: >-
    Recharge shows who the right person is.

- kind: delivery_failing
  title: A delivery keeps failing
  steps: [replay]
  meaning: >-
    Acting on a stored webhook has failed three times, or has hit a bug. It is tried again with backoff, and blocks no
    other.
  next: >-
    onekit keeps trying. <See it with `onekit deliveries show {ID}`, and run `onekit deliveries replay {ID}`|Replay the
    delivery> once the cause is fixed.
  notes: >-
    The problem quotes the error, and the log has more.

- kind: delivery_unreadable
  title: A signed delivery is unreadable
  event: true
  steps: [replay]
  meaning: >-
    A webhook had a valid signature, but its body is broken JSON or does not fit its topic. It is kept.
  next: >-
    <See it with `onekit deliveries show {ID}`|Look at its body>. Replay it after an upgrade, or resolve this problem.
  notes: >-
    If it stood for an order or a charge, <check with `onekit explain`|search for that, to check> that a sweep has
    found it.

- kind: holds_hidden
  title: Shopify's holds can't be seen
  steps: [see-service]
  meaning: >-
    The Shopify app may not read fulfilment orders. Kits still ship, even if their order is on hold in Shopify or is
    scheduled for later.
  next: >-
    Give the app the scope that the problem names. The next kit's look at Shopify closes this.

- kind: listing_refused
  title: Tasso refuses to list orders
  steps: [see-service]
  meaning: >-
    Tasso answers `GET /orders` with 400, 404 or 405. Kits still ship, and open orders are polled one by one.
  next: >-
    Ask Tasso to allow GET /orders. Until then, a person settles each unconfirmed kit, and each that was paid before a
    start.
  notes: >-
    Those that were paid before the start are held as `cannot_check`, since an old copy of the file might not know that
    they were sent.

- kind: job_failing
  title: A background job is failing
  steps: [see-service]
  meaning: >-
    A worker or a periodic job has failed five times in a row, or has hit a bug. It keeps trying, and a good run closes
    the problem.
  next: >-
    Read the service's log< and run `onekit doctor`|>. The job keeps trying.
  notes: >-
    The problem quotes the error. For the sweep, <`onekit doctor` usually finds|the usual cause is> a missing scope.

- kind: webhook_restored
  title: A deleted webhook was put back
  event: true
  meaning: >-
    A sender had deleted one of our webhooks, as it does after failed deliveries, and onekit has registered it again.
  next: >-
    Find out why deliveries failed, then resolve this problem. The sweeps fetch what was missed.
  notes: >-
    Look for an outage, a certificate or a secret.

- kind: backup_failed
  title: The backup failed
  steps: [see-service]
  meaning: >-
    The scheduled backup, or the command that carries it off the machine, failed. It is tried again every 5 minutes,
    and a good one closes the problem.
  next: >-
    Check the disk space, the backup folder and ONEKIT_BACKUP_COMMAND. It is tried again within minutes.
  notes: >-
    Check the folder's permissions too, and try `ONEKIT_BACKUP_COMMAND` by hand.

- kind: backup_stale
  title: The last backup is old
  steps: [see-service]
  meaning: >-
    No backup has succeeded for two periods and an hour.
  next: >-
    Take one by hand <with `onekit backup FILE`|on the server>, and read the service's log. This closes when a
    scheduled backup succeeds.

- kind: notification_failing
  title: Notifications are not getting through
  steps: [see-unsent]
  meaning: >-
    Alerts, events, emails or tracking numbers keep failing on one channel. They are kept, and go out in order once it
    works.
  next: >-
    Check the receiver and its settings. Everything is kept, and sent in order once it is back.<
    `onekit notifications list --unsent` shows what waits, and why.|>
  notes: >-
    The list of notifications has the last error of each.

- kind: data_request
  title: A customer asked for their data
  event: true
  steps: [download-data]
  meaning: >-
    A customer has asked Shopify for a copy of their data. Shopify allows 30 days.
  next: >-
    Send them <the output of `onekit subscribers show {CUSTOMER} --json`|what onekit holds>, and the same for
    anyone else on their account, then resolve this problem.
  notes: >-
    Send it by way of the shop's owner.

- kind: shop_redact
  title: Shopify asks to erase the shop
  event: true
  meaning: >-
    The app was uninstalled, and Shopify asks for the shop's data to be erased. onekit does not do that by itself,
    since kits may still be on their way.
  next: >-
    If the shop has left for good, <run `onekit backup --redact FILE`|take a redacted backup on the server>, stop
    onekit, and delete the database and its backups. If not, resolve this problem.
  notes: >-
    The redacted backup is the record to keep. An app that was only reinstalled has not left.
