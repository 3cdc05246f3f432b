# Sites, each within the sites that hold it. A side inside a name, as in "right ventricle", is not the finding's side.
sites:
  head: {region: true, en: [head], pt: [cabeca, cranio]}
  intracranial: {within: [head], en: [intracranial*, cranial, posterior fossa, infratentorial, supratentorial], pt: [intracranian*, fossa posterior]}
  brain: {within: [intracranial], en: [brain, cerebral, cerebrum, intracerebral, cerebell*, brainstem, brain stem, pons, pontine, midbrain, thalam*, basal ganglia, putam*, caudate, lentiform, insula, insular, frontal lobe, parietal lobe, temporal lobe, occipital lobe, bg, white matter, corona radiata, corpus callosum, internal capsule, hemispher*, mca territory, pca territory, aca territory, pica territory, intra axial, hippocamp*, germinal matrix, caudothalamic, gyrus, gyri, gyral, subcortical, periventricular, centrum semiovale, operculum, gray matter, septum pellucidum, pineal, choroid plexus], pt: [encefal*, cerebro, cerebel*, tronco encefalico, ponte, talam*, nucleos da base, substancia branca, nucleocapsular, lobo frontal, lobo parietal, lobo temporal, lobo occipital, hemisferio]}
  head_region: {vague: true, within: [head], en: [frontal, parietal, temporal, occipital, frontoparietal, frontotemporal, temporoparietal, parietooccipital, frontotemporoparietal]}
  extra_axial: {within: [intracranial], en: [extra axial, extraaxial, convexity, falx, falcine, parafalcine, tentori*, dural, mening*], pt: [convexidade, foice]}
  subdural: {within: [extra_axial], en: [subdural*]}
  epidural: {within: [extra_axial, spinal_canal], en: [epidural*, extradural*], pt: [peridural]}
  subarachnoid: {within: [extra_axial], en: [subarachnoid, sulci, sulcal, cistern*, sylvian], pt: [subaracnoid*, sulco, silviana]}
  ventricles: {within: [intracranial], en: [ventricles, ventricular system, intraventricular, lateral ventricle, third ventricle, fourth ventricle, temporal horn, occipital horn, ventricular, ventricle, vents, monro], pt: [sistema ventricular, ventriculos laterais, ventriculo lateral, terceiro ventriculo, quarto ventriculo, ventriculos]}
  pituitary: {within: [intracranial], en: [pituitary, sella, sellar], pt: [hipofis*, selar]}
  dural_sinus: {within: [intracranial, vein], en: [venous sinus, dural sinus, sagittal sinus, transverse sinus, sigmoid sinus, straight sinus, cavernous sinus, cortical vein, sss, cerebral venous], pt: [seio sagital, seio transverso, seio sigmoide, seio venoso, seio cavernoso, seio reto, venosa cerebral]}
  cerebral_artery: {within: [intracranial, artery], en: [cerebral artery, mca, aca, pca, m1, m2, a1, p1, basilar artery, basilar tip, basilar trunk, communicating artery, acom, acomm, pcom, pcomm, circle of willis, large vessel, pica, ica terminus], pt: [arteria cerebral, acm, arteria basilar, arteria comunicante, poligono de willis]}
  skull: {within: [head, bone], en: [skull, calvari*, temporal bone, parietal bone, occipital bone, frontal bone, petrous, clivus], pt: [calota, osso temporal, osso parietal, osso occipital, base do cranio]}
  face: {within: [head, bone], en: [facial, face, mandib*, maxilla, zygoma*, nasal, le fort, pterygoid]}
  orbit: {within: [head], en: [orbit*, retrobulbar, intraconal, postseptal, post septal, optic nerve, optic, lens, lenses, ophthalmic, inferior rectus, medial rectus, superior rectus, lateral rectus, extraocular]}
  globe: {within: [orbit], en: [globe, eye, ocular, retina*, vitreous, sclera*], pt: [globo, olho]}
  sinuses: {within: [head], en: [paranasal, maxillary, ethmoid*, sphenoid*, frontal sinus, mastoid*, turbinate, sinonasal], pt: [seios da face, maxilar]}
  scalp: {within: [head, soft_tissue], en: [scalp, subgaleal, subcutaneous scalp], pt: [couro cabeludo]}

  neck: {region: true, en: [neck, parotid, submandibular, sublingual, floor of mouth, floor of the mouth, salivary, palatine, adenoid*], pt: [pescoco]}
  pharynx: {within: [neck], en: [pharyn*, tonsil, tonsillar, nasopharyn*, oropharyn*, hypopharyn*, prevertebral], pt: [faring*, amigdal*, tonsila]}
  airway: {within: [neck, chest], en: [airway, laryn*, glotti*, trachea*, carina], pt: [via aerea, laring*, traque*, coluna aerea]}
  epiglottis: {within: [airway], en: [epiglottis, epiglottic, aryepiglottic], pt: [epiglote]}
  thyroid: {within: [neck], en: [thyroid], pt: [tireoid*]}
  neck_artery: {within: [neck, artery], en: [carotid*, ica, cca, vertebral artery, vert, v2, v3, v4], pt: [arteria vertebral]}

  spine: {region: true, en: [spine, spinal, lumbar, cervical spine, thoracic spine, c spine, t spine, l spine, thoracolumbar, lumbosacral, paraspinal, craniocervical, midthoracic, dorsal spine, interspinous], pt: [coluna, lombar]}
  vertebra: {within: [spine, bone], en: [vertebra*, odontoid, dens, facet, pedicle, lamina, endplate, end plate, spinous, transverse process, atlanto*, atlas, posterior element, c1, c2, c3, c4, c5, c6, c7, t3, t4, t5, t6, t7, t8, t9, t10, t11, t12, l1, l2, l3, l4, l5, s1, uncovertebral, apophyseal, pars], pt: [faceta*, plato, odontoide]}
  disc: {within: [spine], en: [disc, disk, intervertebral, annulus, annular, discogenic], pt: [disco, discal]}
  spinal_canal: {within: [spine], en: [canal, thecal sac, intraspinal], pt: [saco dural, canal vertebral]}
  foramen: {within: [spine], en: [foram*, neuroforam*, lateral recess, nerve root, neural foram*], pt: [raiz]}
  cord: {within: [spinal_canal], en: [cord, conus, intramedullary, spinal cord], pt: [medula, medular]}
  cauda_equina: {within: [spinal_canal], en: [cauda equina, cauda, ce]}

  chest: {region: true, en: [chest, thorax, thoracic, hemithorax, cardiopulmonary, intrathoracic], pt: [torax, toracic*, hemitorax]}
  lung: {within: [chest], en: [lung, pulmonary, pulm, upper lobe, lower lobe, middle lobe, lingula*, basal, apex, apical, apices, airspace, air space, alveolar, interstitial, retrocardiac, perihilar, infrahilar, lobar, midlung, parenchymal opacity, interstitium, bronchovascular, bronchopulmonary, centrilobular, lung field, midzone, azygos lobe], pt: [pulmao, pulmoes, pulmonar*, lobo superior, lobo inferior, lobo medio, apice]}
  bronchus: {within: [lung], en: [bronchus, bronchi, bronchial, mainstem, main stem, endobronchial], pt: [bronquio, bronquic*]}
  pleura: {within: [chest], en: [pleura*, costophrenic, fissure, costophrenic sulcus, costophrenic sulci, costophrenic angle, cardiophrenic, subpulmonic], pt: [costofrenic*, cissura*]}
  mediastinum: {within: [chest], en: [mediastin*, cardiomediastinal, paratracheal, subcarinal, cardio mediastinal, thymus, thymic, aortopulmonary]}
  hilum: {within: [chest], en: [hilum, hila, hilar], pt: [hilo]}
  heart: {within: [chest], en: [heart, cardiac, myocardi*, left atri*, right atri*, atrium, atrial, left ventric*, lv, mitral, aortic valve, tricuspid, cardiothoracic, epicardial, endocardial, ventricular apex, left ventricular apex, lv apex], pt: [coracao, cardiac*, miocardi*, ventriculo esquerd*, ventricular esquerd*, atrio, atrio esquerd*, atrio direit*]}
  right_heart: {within: [heart], en: [right heart, right ventricle, right ventricular, rv, interventricular septum, r heart, rt heart], pt: [ventriculo direit*, ventricular direit*, vd, camaras direit*, septo interventricular]}
  pericardium: {within: [heart], en: [pericardi*, peric]}
  coronary: {within: [heart, artery], en: [coronary, coronary artery, lad, rca, left main coronary, left anterior descending, circumflex], pt: [coronari*]}
  pulmonary_artery: {within: [lung, artery], en: [pulmonary artery, pulmonary arterial, pulmonary trunk, pa, pulm artery, segmental artery, lobar artery, interlobar artery, lower lobe artery, subsegmental artery, segmental branch, saddle], pt: [arteria pulmonar, arterias pulmonares, tronco pulmonar, ramos segmentares]}
  esophagus: {within: [chest, gut], en: [esophag*], pt: [esofag*]}
  diaphragm: {within: [chest, abdomen], en: [diaphragm*, hemidiaphragm*], pt: [diafragm*, cupula]}
  rib: {within: [chest, bone], en: [rib, sternum, sternal, manubri*, costal, costochondral, thoracic cage], pt: [costela, arco costal, arcos costais, esterno]}
  chest_wall: {within: [chest, soft_tissue], en: [chest wall, chest wall soft tissue], pt: [parede toracica]}
  breast: {en: [breast, axilla, axillary, retroareolar, nipple], pt: [mama, mamari*]}

  tissue: {vague: true, en: [tissue, organ, gland, duct, nerve, lobe, sinus, valve, septum, septal, chamber, cavity, node, nodal, lymph, lymph node, mucosa*, membrane, cervical, iliac, subclavian, collateral, circulation, sulcus, csf], pt: [tecido, glandula, ducto, nervo, seio, septo, linfonodo, cervical, cervicais, subclavio, popliteo, circulacao]}
  tendon: {vague: true, within: [soft_tissue], en: [tendon, tendinous, ligament*, labrum, labral, bursa*, cartilag*, chondral, synovi*, retinacul*, sheath, biceps, triceps, gluteus, adductor, hamstring, perone*, flexor, extensor, rectus abdominis], pt: [tendao, ligament*]}
  base: {vague: true, en: [basilar]}
  midline: {vague: true, en: [midline], pt: [linha media]}
  vessel: {vague: true, en: [vessel, vascular, vasculature, graft, bypass], pt: [vaso, enxerto]}
  artery: {vague: true, within: [vessel], en: [artery, arterial], pt: [arteria]}
  vein: {vague: true, within: [vessel], en: [vein, venous], pt: [veia, venos*]}
  aorta: {within: [artery, chest, abdomen], en: [aorta, aortic, aortoiliac, infrarenal, arch, isthmus, knob], pt: [aortic*]}
  vena_cava: {within: [vein], en: [vena cava, svc, ivc, caval, cavoatrial, caj, cavae, brachiocephalic, innominate], pt: [veia cava, vcs, vci]}
  deep_vein: {within: [vein, limb], en: [deep vein, deep venous, femoral vein, popliteal vein, iliac vein, tibial vein, peroneal vein, calf vein, jugular, ij, subclavian vein, axillary vein, brachial vein, cfv, femoropopliteal vein, iliofemoral], pt: [venosa profunda, veia femoral, veias femorais, veia poplitea, veia iliaca, veias tibiais, veias profundas, veia subclavia, veia axilar]}
  superficial_vein: {within: [vein], en: [saphenous, cephalic vein, basilic, superficial vein], pt: [safena]}
  limb_artery: {within: [artery, limb], en: [femoral artery, popliteal artery, iliac artery, tibial artery, brachial artery, subclavian artery, radial artery, axillary artery, sfa, cfa], pt: [arteria femoral, arteria poplitea, arteria iliaca, arteria braquial, arteria subclavia]}
  mesenteric_vessel: {within: [abdomen, vessel], en: [mesenteric artery, mesenteric vein, sma, smv, celiac, superior mesenteric], pt: [arteria mesenterica, veia mesenterica, ams, tronco celiaco, vms, mesenterica superior]}
  portal_vein: {within: [liver, vein], en: [portal], pt: [veia porta]}

  abdomen: {region: true, en: [abdomen, abdominal, abd, abdominopelvic, right upper quadrant, right lower quadrant, left upper quadrant, left lower quadrant, ruq, rlq, luq, llq, epigastri*], pt: [abdome, fossa iliaca, hipocondrio]}
  pelvis: {within: [abdomen], en: [pelvis, pelvic, presacral], pt: [pelve, pelvic*]}
  peritoneum: {within: [abdomen], en: [peritone*, subdiaphragmatic, subphrenic, morison, paracolic, cul de sac, pouch of douglas, omentum, omental, mesentery, mesenteric, falciform ligament], pt: [peritoni*, cavidade abdominal, subdiafragmatic*, fundo de saco, mesenteri*]}
  retroperitoneum: {within: [abdomen], en: [retroperitone*, psoas, iliopsoas, rp], pt: [retroperitoni*]}
  liver: {within: [abdomen], en: [liver, hepatic, hepatobiliary, hep, porta hepatis], pt: [figado, hepatic*]}
  gallbladder: {within: [abdomen], en: [gallbladder, gall bladder, gb, cholecystic, cystic duct, chole], pt: [vesicula, vesicular]}
  bile_duct: {within: [abdomen], en: [bile duct, biliary, cbd, common duct, intrahepatic duct], pt: [via biliar, vias biliares, coledoco]}
  pancreas: {within: [abdomen], en: [pancreas, pancreatic], pt: [pancreatic*]}
  spleen: {within: [abdomen], en: [spleen, splenic], pt: [baco, esplenic*]}
  adrenal: {within: [abdomen], en: [adrenal*], pt: [suprarrenal]}
  kidney: {within: [abdomen], en: [kidney, renal, nephric, collecting system, renal pelvis, calyx, calyces, pelvicalyceal], pt: [rim, rins, pielocalicial, pielocalicinal]}
  ureter: {within: [kidney], en: [ureter*, uvj, upj, vuj, vesicoureter*, ureterovesical, urothelial], pt: [juv, jup]}
  bladder: {within: [pelvis], en: [bladder, vesical, urethra*, urinary], pt: [bexiga, uretra]}
  gut: {within: [abdomen], en: [bowel, intestin*, viscus, loop, enteric, gastrointestinal, gi, anastomo*], pt: [alca, viscera]}
  stomach: {within: [gut], en: [stomach, gastric, antrum, antral], pt: [estomago, gastric*]}
  pylorus: {within: [stomach], en: [pylorus, pyloric], pt: [pilor*]}
  small_bowel: {within: [gut], en: [small bowel, small intestine, sb, duoden*, jejun*, ileum, ileal, midgut, ileocolic], pt: [delgado, ileo]}
  colon: {within: [gut], en: [colon, colonic, large bowel, sigmoid, cecum, cecal, rectum, rectal, rectosigmoid, splenic flexure, hepatic flexure, ileocecal, haustra*, colic], pt: [ceco, sigmoide, retal]}
  appendix: {within: [gut], en: [appendix, appendiceal, appx, appy], pt: [apendice, apendicular]}
  abdominal_wall: {within: [abdomen], en: [abdominal wall, inguinal, umbilical, ventral, incisional, rectus sheath, groin], pt: [parede abdominal]}
  prostate: {within: [pelvis], en: [prostat*]}
  uterus: {within: [pelvis], en: [uterus, uterine, endometri*, myometri*, cervix, vagina*, iup, lus, internal os, cervical os, external os, the os], pt: [utero, uterin*, colo uterino]}
  adnexa: {within: [pelvis], en: [adnexa*, tubal, fallopian, tubo], pt: [anexo, anexial, tuba, tubari*]}
  ovary: {within: [adnexa], en: [ovary, ovarian, follicle, follicular], pt: [ovari*, foliculo]}
  scrotum: {en: [scrot*, hemiscrotum, perineum, perineal, epididym*], pt: [escrot*, bolsa testicular, epididim*]}
  testis: {within: [scrotum], en: [testis, testes, testicle, testicular, spermatic cord], pt: [testiculo, cordao espermatico]}
  placenta: {within: [uterus], en: [placenta*], pt: [placentari*]}
  fetus: {within: [uterus], en: [fetus, fetal, embryo*, gestation*, pregnancy, twin, obstetric, ob, yolk, amniotic, afi, crl, efw], pt: [feto, embriao, embrionari*, gestacao, obstetric*, gravidez]}
  umbilical_cord: {within: [fetus], en: [umbilical artery, umbilical cord, ductus venosus, ua doppler, ua], pt: [arteria umbilical, cordao umbilical]}

  bone: {vague: true, en: [bone, bony, osseous, skeletal, marrow, metaphys*, physis, physeal, epiphys*, skeleton, osseus, diaphys*, shaft, midshaft, condyl*, tuberosity, periosteal, trabecul*], pt: [osso, osse*]}
  joint: {vague: true, en: [joint, articular, articulation], pt: [articulac*]}
  soft_tissue: {vague: true, en: [soft tissue, subcutaneous, muscle, muscular, intramuscular, skin, subq, cutaneous, musculature, flank, gluteal, nose], pt: [partes moles, subcutane*, muscul*]}
  fascia: {vague: true, within: [soft_tissue], en: [fascia*]}
  limb: {region: true, en: [extremity, limb, leg, arm, thigh, calf, forearm, femoral, popliteal, femoropopliteal], pt: [membro, perna, braco, coxa, panturrilha, antebraco]}
  shoulder: {within: [limb, joint], en: [shoulder, glenohumeral, glenoid, scapul*, clavic*, acromioclavicular, rotator cuff, supraspinatus, humeral head, acromi*, infraspinatus, subscapularis, coracoid], pt: [ombro, glenoumeral, escapul*, manguito]}
  humerus: {within: [limb, bone], en: [humerus, humeral, supracondylar, elbow, olecranon, radial head], pt: [umero, umeral, cotovelo, supracondilian*]}
  wrist: {within: [limb, bone], en: [wrist, radius, ulna, ulnar, scaphoid, lunate, carpal, hand, metacarpal, finger, thumb], pt: [punho, radio, escafoide, semilunar, mao]}
  pelvic_bone: {within: [pelvis, bone], en: [pelvic ring, pubic, pubis, ramus, rami, sacrum, sacral, sacroiliac, iliac wing, acetabul*, symphysis, ilium, ischi*], pt: [anel pelvico, bacia, pubic*, sacro, sinfise]}
  hip: {within: [limb, joint], en: [hip, femoral neck, femoral head, neck of femur, nof, trochanter*, subcapital, femur, femoral shaft, femoral diaphysis, capital femoral, femoral epiphysis], pt: [quadril, colo femoral, colo do femur, cabeca femoral, transtrocanteric*, coxofemoral, femur]}
  knee: {within: [limb, joint], en: [knee, patell*, tibial plateau, menisc*, cruciate, acl, pcl, quadriceps, suprapatellar], pt: [joelho, plato tibial, cruzado]}
  ankle: {within: [limb, bone], en: [ankle, tibia, tibial, fibula*, malleol*, trimalleolar, bimalleolar, talus, talar, calcane*, achilles, foot, midfoot, metatars*, tarsometatarsal, lisfranc, toe, hallux, cuboid, navicular, plantar, talofibular, tibiofibular, syndesmo*, heel], pt: [tornozelo, maleol*, aquiles, pe, halux]}

# Names that give a side and a site at once.
abbreviations:
  en: {rul: right upper lobe, rml: right middle lobe, rll: right lower lobe, lul: left upper lobe, lll: left lower lobe, rle: right leg, lle: left leg,
    rue: right arm, lue: left arm, rij: right jugular, lij: left jugular, rmca: right mca, lmca: left mca,
    ff: free fluid, ov: ovary, pop: popliteal, fem: femoral, v: vein, vv: vein, ijv: jugular vein, psa: pseudoaneurysm, avf: fistula, hem: hemorrhage, abn: abnormal,
    art: artery, ln: lymph node, lns: lymph node, panc: pancreas, esoph: esophagus, obstr: obstruction, obst: obstruction, disloc: dislocation, st: soft tissue,
    thr: hip arthroplasty, tha: hip arthroplasty, tka: knee arthroplasty, lica: left ica, rica: right ica, bibas: bilateral basal, ble: bilateral leg, bue: bilateral arm, vol: volume, dil: dilated, coll: collection, stran: stranding, opac: opacity, consol: consolidation, infl: inflammation, hyd: hydro, ao: aorta, fxd: fractured,
    sts: soft tissue swelling, svid: small vessel disease, fv: femoral vein, mpa: pulmonary artery, seg: segmental, ha: hepatic artery, pv: portal vein, gsv: saphenous vein, tbad: type b dissection, taad: type a dissection, gib: gastrointestinal bleed, lgib: gastrointestinal bleed, ugib: gastrointestinal bleed, bao: basilar occlusion, cx: cervix,
    hat: hepatic artery thrombosis, tl: true lumen, fl: false lumen, kid: kidney, mes: mesenteric, ca: cancer, mrc: retention cyst, dx: diagnosis, rpt: repeat,
    rmb: right bronchus, lmb: left bronchus, rmsb: right bronchus, lmsb: left bronchus,
    nt: not,
    hh: hiatal hernia, cac: coronary calcification, wm: white matter, bx: biopsy, sliup: live pregnancy, psv: velocity, ceph: cephalic, fa: free air, tp: transition point,
    om: osteomyelitis, collxn: collection, dissxn: dissection, dht: feeding tube, nsc: unchanged, rpa: right pulmonary artery, lpa: left pulmonary artery, scv: subclavian vein, pcf: pericholecystic fluid, du: duodenal ulcer, pneumo: pneumothorax, afls: fluid, dom: dominant,
    od: right eye, bibasilar: bilateral basal, bibasal: bilateral basal, bifrontal: bilateral frontal}
  pt: {d: direito, p/: para, liq: liquido, alt: alteracao, lux: luxacao, lsd: lobo superior direito, lid: lobo inferior direito, lse: lobo superior esquerdo, lie: lobo inferior esquerdo, mid: membro direito, mie: membro esquerdo,
    ñ: nao, rd: rim direito, re: rim esquerdo, vb: vesicula, ll: liquido livre,
    ag: agudo, avci: avc, dve: derivacao,
    te: testiculo esquerdo, td: testiculo direito, oe: ovario esquerdo, od: ovario direito, peq: pequeno, ndn: normal, fid: fossa iliaca direita,
    msd: membro direito, mse: membro esquerdo, htd: hemitorax direito, hte: hemitorax esquerdo}

# What a report of an exam of this site should speak of. The first that fits the exam applies.
coverage:
  pulmonary_artery: [pulmonary_artery, lung, heart, pleura]
  aorta: [aorta]
  breast: [breast]
  thyroid: [thyroid]
  scrotum: [testis]
  kidney: [kidney]
  spine: [vertebra, spinal_canal]
  chest: [lung, pleura, heart, bone]
  head: [brain, ventricles, extra_axial]
  abdomen: [liver, kidney, spleen, pancreas]
